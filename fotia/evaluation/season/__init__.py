"""From the days' records to measures, comparisons and the verdict."""

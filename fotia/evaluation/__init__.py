"""Scores any forecast on whole daily maps: day statistics, season summaries, comparisons, figures and the report."""

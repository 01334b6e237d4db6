"""What can be scored: baselines, an ensemble's members and stored maps."""

"""Fire masks, their clusters and their pictures."""

"""Segmentation networks and their training."""

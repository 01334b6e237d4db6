"""Landsat products and patches, open for reading."""

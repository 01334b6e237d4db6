"""Raster files of any purpose: their formats, how their values are coded, and the dates in their names."""

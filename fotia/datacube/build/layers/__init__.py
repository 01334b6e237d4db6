"""Rasters, dated or static, and what is derived from them."""

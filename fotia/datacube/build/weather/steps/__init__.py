"""Gridded weather in steps of one to six hours, from netCDF and GRIB."""

"""Weather that comes as daily values, from stations or on grids."""

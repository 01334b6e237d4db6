"""Tables, polygons and rasters as providers and users save them."""

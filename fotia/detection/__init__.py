"""Active fires in Landsat 8 and 9 scenes: threshold rules, segmentation networks and the Land8Fire study."""

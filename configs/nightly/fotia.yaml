# A made-up coast on Greece's national grid. `python make_files.py` writes synthetic downloads for it;
# docs/nightly.md goes from there to the first night.
cube: cube.zarr
model: model

build:
  grid: {crs: "EPSG:2100", resolution: 1000, bounds: [400000, 4200000, 448000, 4240000]}
  days: [2023-07-01..2023-07-31, 2024-07-01..2024-07-31, 2025-07-01..2025-07-15]
  weather:
    sources:
      - {files: downloads/era5-land/*.nc, rain: since-midnight}
      - {files: downloads/forecast/*.nc, rain: hourly}
  daily:
    ndvi: {files: downloads/modis/*NDVI*.tif, scale: 0.0001, window: 16}
    lst_day: {files: downloads/modis/*LST_Day*.tif, scale: 0.02}
    lst_night: {files: downloads/modis/*LST_Night*.tif, scale: 0.02}
    sminx: {files: downloads/soil/*.nc, window: dekad}
  static:
    DEM: {files: downloads/static/elevation.tif}
    POP_DENS_2020: {files: downloads/static/population_density_2020.tif}
  slopes: {SLOPE: DEM}
  corine: {2018: downloads/static/corine_2018.tif}
  distances:
    ROAD_DISTANCE: {files: downloads/static/roads.geojson, keep: {fclass: [motorway, primary, secondary]}}
    WATERWAY_DISTANCE: {files: downloads/static/rivers.geojson}
  fires:
    burned_ha: {kind: incidents, files: downloads/fires/*.csv, area: hectares}

# Far smaller than a real model, so that it trains in seconds.
train:
  network: basic-cnn
  members: 3
  epochs: 8
  batch_size: 32
  learning_rate: 0.001
  years: {train: 2023, validation: 2024, test: []}

nightly:
  out: products
  title: Wildfire danger (synthetic data)
  timezone: Europe/Athens
  districts: {file: downloads/static/districts.geojson, field: name}

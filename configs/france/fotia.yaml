# Mediterranean France on cells of 0.1°: the BDIFF's fires and Météo-France's stations. docs/results.md lists the files
# for data/, beside this one, and the scores. In this folder:
#   fotia cube build && fotia train && fotia map && fotia evaluate
# For more years, add their weather_*.csv.gz and fires_*.csv.gz, and build with `--days FROM..TO`.
cube: cube.nc
model: model

build:
  grid: {crs: "EPSG:4326", resolution: 0.1, bounds: [1.6, 41.3, 9.6, 45.4]}

  weather:
    sources:
      - kind: stations
        files: data/weather_*.csv.gz
        stations: {file: data/stations.csv, height: elevation_m}
        variables:
          noon_t2m: {column: t12_c, unit: degC}
          noon_rh: {column: rh12_pct, unit: "%"}
          noon_wind_speed: {column: wind12_ms, unit: m/s}
          noon_tp: {column: rain_to12_mm, unit: mm}
          max_t2m: {column: tmax_c, unit: degC}
          min_rh: {column: rh_min_pct, unit: "%"}
          max_wind_speed: {column: wind_max_ms, unit: m/s}

  static:
    DEM: {files: data/elevation.tif}
    land_cover: {files: data/land_cover.tif, resampling: mode}
  slopes: {SLOPE: DEM}
  points:
    communes: {files: data/communes.csv.gz}
    commune_km2: {files: data/communes.csv.gz, sum: commune_km2}
    population: {files: data/places.csv.gz, sum: population, per_km2: true}

  fires:
    burned_ha: {kind: incidents, files: data/fires_*.csv.gz, area: area_ha, id: [year, fire_id]}

  profile:
    name: france
    # A fire is recorded at its commune's centre, so a cell without one can hold no fire.
    mask: communes
    fires: {at_least: 5}
    daily:
      noon_t2m: {group: heat}
      noon_rh: {group: dryness}
      noon_wind_speed: {group: wind}
      noon_tp: {group: dryness}
      ffmc: {group: dryness}
      dmc: {transform: log1p, group: dryness}
      dc: {group: dryness}
      bui: {transform: log1p, group: dryness}
      isi: {transform: log1p, group: wind}
      fwi: {transform: log1p, group: fire weather}
    static:
      communes: {group: people}
      commune_km2: {transform: log1p}
      population: {transform: log1p, group: people}
      forest: {variable: land_cover, classes: [1, 2, 3, 4, 5]}
      woody: {variable: land_cover, classes: [8]}
      open: {variable: land_cover, classes: [6, 7, 9]}
      crops: {variable: land_cover, classes: [12, 14]}
    derived:
      fires: {kind: fire_history, at_least: [0, 1], fading_days: [5, 45, 1500, 5000], km: [0, 10, 30]}
      regional_fires: {kind: fire_history, at_least: [0, 1], fading_days: [5, 45], km: 100}
      seasonal_fires: {kind: fire_history, at_least: [0, 1], fading_days: 3000, km: [0, 10, 30], season_days: 30}
      rain: {kind: mean, feature: noon_tp, days: 30}
      humidity: {kind: mean, feature: min_rh, days: 7}
      mean_fwi: {kind: mean, feature: fwi, days: 7}
      fwi_anomaly: {kind: anomaly, feature: fwi, days: 30}
      humidity_anomaly: {kind: anomaly, feature: min_rh, days: 30}
      heat_anomaly: {kind: anomaly, feature: max_t2m, days: 30}
      wind_anomaly: {kind: anomaly, feature: max_wind_speed, days: 30}
      regional_fwi: {kind: nearby, feature: fwi, km: 300}
      regional_wind: {kind: nearby, feature: noon_wind_speed, km: 300}
      regional_humidity: {kind: nearby, feature: min_rh, km: 300}
      towns: {kind: nearby, feature: population, km: 15}
      longitude: {kind: longitude}
      latitude: {kind: latitude}

# Every choice was made by cross-validation on the years up to 2014. The first two years only fill the fire history.
# `fotia calibrate` and `fotia nightly` need a year that was not fitted: move the last one to `validation`.
train:
  years: {train: 1998..2014, validation: [], test: []}
  sampling: {months: 6..9, fires_at_least: 1, size_weights: {5: 3}, negatives_per_positive: 20}
  blend:
    - {learner: trees, members: 3, trees: {rounds: 300, leaves: 12, rate: 0.035, feature_share: 0.2}}
    - {learner: logistic, logistic: {c: 0.02}}

map:
  date: 2017-07-24..2017-07-26
  out: maps

evaluate:
  season: 2015..2018
  months: 7..9
  regions: data/departments.geojson
  region_field: name
  places: data/places.csv.gz
  out: evaluation

# `fotia cross-validate` compares the recipe with its two parts, on years that were fitted.
cross_validation:
  years: 2009..2014
  retrain_every: 3
  recipes:
    blend: {}
    trees: {learner: trees, members: 3, trees: {rounds: 300, leaves: 12, rate: 0.035, feature_share: 0.2}}
    logistic: {learner: logistic, logistic: {c: 0.02}}

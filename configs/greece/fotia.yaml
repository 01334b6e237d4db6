# Greece on FireCube's cells: the Hellenic Fire Service's incidents and the official danger class, without weather.
# docs/results.md lists the files for data/, beside this one, and the scores. In this folder:
#   fotia cube build && fotia train && fotia map && fotia evaluate
cube: cube.zarr
model: model

build:
  grid: {like: firecube, bounds: [19.18, 34.61, 28.44, 41.945]}
  days: [2020-05-01..2020-10-31, 2021-05-01..2021-10-31, 2022-05-01..2022-10-31,
         2023-05-01..2023-10-31, 2024-05-01..2024-10-31, 2025-05-01..2025-10-31]

  static:
    DEM: {files: data/static_grid.nc, variable: elevation, resampling: nearest}
    land: {files: data/static_grid.nc, variable: land, resampling: nearest}
    land_cover: {files: data/static_grid.nc, variable: land_cover_filled, resampling: mode}
  slopes: {SLOPE: DEM}
  zones:
    district_id: {file: data/forest_districts.geojson, field: district_id}
  points:
    population: {files: data/geonames_places.csv.gz, sum: population, per_km2: true}

  fires:
    burned_ha:
      kind: incidents
      files: data/fire_service_incidents_*.csv.gz
      date: start_date
      area: area_ha
      id: [year, record_id]
    # The same from the Hellenic Fire Service's own yearly workbooks, whose areas are in stremmata:
    # burned_ha:
    #   kind: incidents
    #   files: data/Dasikes_Pyrkagies_*.xlsx
    #   date: Ημερ/νία Έναρξης
    #   lon: X-ENGAGE
    #   lat: Y-ENGAGE
    #   area: [Δάση, Δασική Έκταση, Άλση, Χορτ/κές Εκτάσεις, Καλάμια - Βάλτοι, Γεωργικές Εκτάσεις,
    #          Υπολλείματα Καλλιεργειών, Σκουπιδότοποι]
    #   to_hectares: 0.1

  classes:
    official_class:
      files: data/civil_protection_risk_*.csv.gz
      districts: {file: data/forest_districts.geojson, field: name}
      value: risk_level
      keep: {confidence_ok: true}

  profile:
    name: greece
    # IGBP classes.
    land_cover:
      variable: land_cover
      corine: false
      susceptible: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14]
      names:
        {1: forest, 2: forest, 3: forest, 4: forest, 5: forest, 6: shrubland, 7: shrubland, 8: woody savanna,
         9: savanna, 10: grassland, 12: cropland, 14: cropland}
    # Fires are recorded inside Greece only.
    region: district_id
    fires: {at_least: 5}
    indices:
      official_class: {label: Official class, threshold: 3.5, scale: 5, class_limits: [2, 3, 4, 5]}
    daily:
      # Issued the day before, so it needs no lag. There is none before 2023, or on the first of a month.
      official_class: {valid: [1, 5], may_be_missing: true, group: official class}
    static:
      population: {group: people}
      forest: {variable: land_cover, classes: [1, 2, 3, 4, 5]}
      woody: {variable: land_cover, classes: [8]}
      open: {variable: land_cover, classes: [6, 7, 9]}
      grass: {variable: land_cover, classes: [10]}
      crops: {variable: land_cover, classes: [12, 14]}
      urban: {variable: land_cover, classes: [13], group: people}
    derived:
      fires: {kind: fire_history, at_least: [0, 0.5], fading_days: 3000, km: [0, 0.6, 1.5, 3.5, 8, 25]}
      large_fires: {kind: fire_history, at_least: 5, fading_days: 3000, km: [3.5, 8, 25]}
      seasonal_fires: {kind: fire_history, at_least: [0, 0.5], fading_days: 3000, km: [1.5, 3.5, 8, 25], season_days: 30}
      recent_fires: {kind: fire_history, at_least: [0, 0.5], fading_days: [5, 30], km: [1.5, 8, 25, 100]}
      national_class: {kind: nearby, feature: official_class, km: 400}
      towns: {kind: nearby, feature: population, km: [1, 3, 10], transform: log1p}
      cities: {kind: nearby, feature: urban, km: 3}
      inland: {kind: nearby, feature: land, km: 8}
      date: {kind: day_of_year}
      longitude: {kind: longitude}
      latitude: {kind: latitude}

# Every choice was made by cross-validation on the years up to 2024.
# `fotia calibrate` and `fotia nightly` need a year that was not fitted: move the last one to `validation`.
train:
  learner: trees
  members: 3
  years: {train: 2020..2024, validation: [], test: []}
  sampling: {fires_at_least: 0.5, size_weights: {5: 10}, negatives_per_positive: 15}
  trees:
    rounds: 300
    leaves: 6
    rate: 0.05
    feature_share: 0.2
    rising: [past fires, recent fires, official class]

map:
  date: 2025-08-11..2025-08-13
  out: maps

evaluate:
  season: 2025
  months: 7..9
  regions: data/forest_districts.geojson
  region_field: name
  places: data/geonames_places.csv.gz
  out: evaluation

# `fotia cross-validate` judges the recipe on the last year that was fitted. One member keeps it quick.
cross_validation:
  years: 2024
  recipes:
    trees: {members: 1}

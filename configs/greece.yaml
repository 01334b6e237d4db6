# Real Greek fires beside the official daily risk class, May to October of 2023-2025.
#   fotia train    --config configs/greece.yaml --cube cube_2023_2025.nc
#   fotia map      --config configs/greece.yaml --cube cube_2023_2025.nc
#   fotia evaluate --config configs/greece.yaml --cube cube_2023_2025.nc
model: ../runs/greece/model

profile:
  name: greece
  daily:
    # Issued the day before, so it needs no lag. The first day of each month has none.
    official_class: {valid: [1, 5], may_be_missing: true}
  static:
    elevation: {unit: m}
    population: {}
    past_hotspots: {}
    past_fires: {}
    forest: {variable: land_cover, classes: [1, 2, 3, 4, 5]}
    woody: {variable: land_cover, classes: [8]}
    open: {variable: land_cover, classes: [6, 7, 9, 10]}
    crops: {variable: land_cover, classes: [12, 14]}
    urban: {variable: land_cover, classes: [13]}
    water: {variable: land_cover, classes: [0]}
  land_cover:
    variable: land_cover
    susceptible: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14]
    names:
      {1: forest, 2: forest, 3: forest, 4: forest, 5: forest, 6: shrubland, 7: shrubland, 8: woody savanna,
       9: savanna, 10: grassland, 12: cropland, 14: cropland}
  # Fires are recorded inside Greece only.
  region: district_id
  fires: {variable: burned_ha, at_least: 5}
  indices:
    official_class: {label: Official class, threshold: 3.5, scale: 5, class_limits: [2, 3, 4, 5]}

# Every choice here was made on 2024.
train:
  network: deeper-cnn-1
  members: 3
  epochs: 12
  learning_rate: 0.001
  years: {train: 2023, validation: 2024, test: []}
  sampling:
    # The question is where a day's fires start, so negatives come from the same day and any land cover.
    negatives_from: same-day
    match_land_cover: false
    negatives_per_positive: 4
    # One season has few fires of 5 ha.
    fires_at_least: 0.5

map:
  date: 2025-07-01..2025-09-30
  out: ../runs/greece/maps

evaluate:
  season: 2025
  out: ../runs/greece/evaluation

# Greece's fires and its official danger class, on FireCube's cells, from public tables. Put them in greece/
# beside this file, then: fotia cube build --config configs/greece-sources.yaml
cube: greece.zarr

build:
  grid: {like: firecube, bounds: [19.18, 34.61, 28.44, 41.945]}
  days: [2023-05-01..2023-10-31, 2024-05-01..2024-10-31, 2025-05-01..2025-10-31]

  static:
    elevation: {files: greece/static_grid.nc, variable: elevation, unit: m, resampling: nearest}
    land_cover: {files: greece/static_grid.nc, variable: land_cover_filled, resampling: mode}
  zones:
    district_id: {file: greece/forest_districts.geojson, field: district_id}

  fires:
    burned_ha:
      kind: incidents
      files: greece/fire_service_incidents_2020_2025.csv.gz
      date: start_date
      area: area_ha
      id: [year, record_id]
    # The same from the Hellenic Fire Service's own yearly workbooks, whose areas are in stremmata:
    # burned_ha:
    #   kind: incidents
    #   files: greece/Dasikes_Pyrkagies_*.xlsx
    #   date: Ημερ/νία Έναρξης
    #   lon: X-ENGAGE
    #   lat: Y-ENGAGE
    #   area: [Δάση, Δασική Έκταση, Άλση, Χορτ/κές Εκτάσεις, Καλάμια - Βάλτοι, Γεωργικές Εκτάσεις,
    #          Υπολλείματα Καλλιεργειών, Σκουπιδότοποι]
    #   to_hectares: 0.1

  classes:
    official_class:
      files: greece/civil_protection_risk_2023_2026.csv.gz
      districts: {file: greece/forest_districts.geojson, field: name}
      value: risk_level
      keep: {confidence_ok: true}

  profile:
    # IGBP classes: forest, shrub, savanna, grass and crops.
    land_cover: {variable: land_cover, corine: false, susceptible: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14]}
    region: district_id
    fires: {at_least: 5}

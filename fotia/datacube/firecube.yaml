# FireCube 1.0 (Zenodo record 6475592) as published. Several of its `units` labels are wrong; these are right.
name: firecube

daily:
  # Satellite variables lag a day: the same day's surface temperature sees the fire. Composites are taken
  # to be dated from their first day, as their providers date them, so they wait for their window to end.
  ndvi: {scale: 1.0e-8, valid: [-0.2001, 1.0001], fill_codes: true, lag: 1, lookahead: 15, max_age: 32, group: vegetation}
  lst_day: {unit: K, valid: [200, 360], fill_codes: true, lag: 1, max_age: 3, group: heat}
  lst_night: {unit: K, valid: [200, 360], fill_codes: true, lag: 1, max_age: 3, group: heat}
  max_d2m: {unit: K, valid: [200, 320], least_coverage: 0.5, group: dryness}
  max_t2m: {unit: K, valid: [210, 340], least_coverage: 0.5, group: heat}
  max_sp: {unit: Pa, valid: [45000, 112000], least_coverage: 0.5, group: pressure}
  max_tp: {unit: m, valid: [-0.001, 0.8], least_coverage: 0.5, group: dryness}
  sminx: {valid: [-0.01, 1.01], lag: 1, lookahead: 10, max_age: 20, group: dryness}
  max_wind_speed: {unit: m/s, valid: [0, 70], least_coverage: 0.5, group: wind}
  min_rh: {valid: [0, 1.1], least_coverage: 0.5, group: dryness}

static:
  DEM: {unit: m, valid: [-500, 9000], fill_codes: true}
  SLOPE: {unit: degrees, valid: [0, 90], fill_codes: true}
  ROAD_DISTANCE: {unit: km, valid: [-1, 500], fill_codes: true, group: people}
  WATERWAY_DISTANCE: {unit: km, valid: [-1, 500], fill_codes: true}
  POP_DENS: {variable: "POP_DENS_{year}", unit: 1/km2, valid: [0, 500000], fill_codes: true, group: people}
  CLC_0: {variable: "CLC_{year}_0", valid: [0, 1.001]}
  CLC_1: {variable: "CLC_{year}_1", valid: [0, 1.001]}
  CLC_2: {variable: "CLC_{year}_2", valid: [0, 1.001]}
  CLC_3: {variable: "CLC_{year}_3", valid: [0, 1.001]}
  CLC_4: {variable: "CLC_{year}_4", valid: [0, 1.001]}
  CLC_5: {variable: "CLC_{year}_5", valid: [0, 1.001]}
  CLC_6: {variable: "CLC_{year}_6", valid: [0, 1.001]}
  CLC_7: {variable: "CLC_{year}_7", valid: [0, 1.001]}
  CLC_8: {variable: "CLC_{year}_8", valid: [0, 1.001]}
  CLC_9: {variable: "CLC_{year}_9", valid: [0, 1.001]}

land_cover:
  variable: "CLC_{year}"
  corine: true
  # Agriculture, forest, shrub and sparse vegetation.
  susceptible: [12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32]

fires:
  variable: burned_areas
  missing: unburned
  count: number_of_fires
  related: [ignition_points]
  known:
    - {name: North Evia, start: 2021-08-03, lon: 23.324, lat: 38.794}
    - {name: Schinos, start: 2021-05-19, lon: 23.042, lat: 38.045}
    - {name: Vilia, start: 2021-08-16, lon: 23.31, lat: 38.162}

indices:
  fwi: {label: FWI, threshold: 35, scale: 70, class_limits: [11.2, 21.3, 38, 50, 70]}

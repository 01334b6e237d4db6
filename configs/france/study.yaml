# The paper's study on French fires, at a size that two cores allow. After `fotia cube build`, in this folder:
#   fotia study --config study.yaml
# A padded ConvLSTM sets the size: it takes about 30 ms to learn from a sample, and 2 s to map a day.
cube: cube.nc

# Few inputs, the same for every model. Fires of 1 ha give the few scored days enough fires.
profile:
  name: france-study
  mask: communes
  fires: {variable: burned_ha, at_least: 1}
  indices:
    fwi: {label: FWI, threshold: 35, scale: 70, class_limits: [11.2, 21.3, 38, 50, 70]}
  daily:
    max_t2m: {unit: K}
    min_rh: {}
    max_wind_speed: {unit: m/s}
    dc: {}
    fwi: {transform: log1p}
  static:
    DEM: {unit: m}
    communes: {}
    population: {unit: 1/km2, transform: log1p}
  derived:
    recent_fires: {kind: fire_history, fading_days: 45, km: 10}
    past_fires: {kind: fire_history, at_least: 1, fading_days: 1500, km: [0, 10]}

train:
  years: {train: 1998..2014, validation: [], test: 2015..2018}
  sampling: {months: 6..9, negatives_from: quiet-days, max_positives: 500}
  epochs: 1
  batch_size: 16
  learning_rate: 0.001

study:
  networks: [basic-cnn, deeper-cnn-1, deeper-cnn-2]
  seeds: 3
  recipes:
    convlstm: {network: convlstm, seeds: 2}
    basic-cnn-seamless: {network: basic-cnn, seamless: true}
    deeper-cnn-1-seamless: {network: deeper-cnn-1, seamless: true}
    deeper-cnn-2-seamless: {network: deeper-cnn-2, seamless: true}
    convlstm-seamless: {network: convlstm, seamless: true, seeds: 2}
    # What twenty times the training would change, on the one network where that is cheap.
    basic-cnn-long: {network: basic-cnn, epochs: 5, batch_size: 64, seeds: 2, sampling: {max_positives: 2000}}
    trees: {learner: trees, sampling: {negatives_from: anywhere, negatives_per_positive: 10, max_positives: 5000}}
  ensemble_network: convlstm
  members: 7
  out: study

# The 10th to the 14th of each month of the season.
evaluate:
  days: [2015-07-10..2015-07-14, 2015-08-10..2015-08-14, 2015-09-10..2015-09-14,
         2016-07-10..2016-07-14, 2016-08-10..2016-08-14, 2016-09-10..2016-09-14,
         2017-07-10..2017-07-14, 2017-08-10..2017-08-14, 2017-09-10..2017-09-14,
         2018-07-10..2018-07-14, 2018-08-10..2018-08-14, 2018-09-10..2018-09-14]

ensemble:
  days: [2016-07-10..2016-07-14, 2016-09-10..2016-09-14, 2017-07-10..2017-07-14, 2017-09-10..2017-09-14]

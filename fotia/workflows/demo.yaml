# The demo's project file. Its cube is synthetic, so its scores say nothing about real fires.
cube: cube.nc
model: model

# Far briefer than the paper's recipe, to suit two cores.
train:
  network: deeper-cnn-1
  members: 3
  epochs: 5
  batch_size: 64
  learning_rate: 0.001
  sampling: {max_positives: 1000}

map:
  date: 2021-08-23..2021-08-29
  out: maps

evaluate:
  season: 2021
  percentiles: 40..90
  out: evaluation

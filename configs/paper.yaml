# "Operational evaluation of data-driven forest fire forecasting models" (arXiv 2603.25469), on FireCube.
#   fotia study --config configs/paper.yaml --cube dataset_greece.nc
study:
  networks: [basic-cnn, deeper-cnn-1, deeper-cnn-2, convlstm]
  # The paper trains each once; one seed cannot tell a better network from a luckier one.
  # With the ensemble that makes 19 networks to train, and 11 with `--seeds 1`.
  seeds: 3
  ensemble_network: convlstm
  members: 7
  out: ../runs/paper

train:
  epochs: 30
  batch_size: 256
  learning_rate: 0.0001
  weight_decay: 0.01
  # The paper names only its test years; the others are inferred.
  years: {train: 2009..2018, validation: 2019, test: 2020..2021}

evaluate:
  season: [2020, 2021]
  percentiles: 40..90

ensemble:
  # The paper studies August 2021, and takes more no-fire days from August 2020.
  days: [2020-08-01..2020-08-31, 2021-08-01..2021-08-31]

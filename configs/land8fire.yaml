# The Land8Fire paper's three comparisons, with the settings that it states; the rest are inferred. They need a GPU.
#   fotia detection study --config configs/land8fire.yaml --data Land8Fire/dataset/kfolds --out land8fire
detection:
  train:
    network: unet
    size: full
    bands: [2, 6, 7]
    loss: cross-entropy
    steps: 25000
    batch_size: 32
    learning_rate: 0.0001
    workers: 8
  study:
    methods: [schroeder, kumar-roy, murphy, unet, upernet, mask2former, segformer, deeplabv3+, fcn, pspnet]
    # Losses and bands are tested on one fold, as in the paper.
    folds: [1]
    losses:
      - cross-entropy
      - {name: focal, gamma: 1}
      - {name: focal, gamma: 2}
      - {name: focal, gamma: 4}
      # The paper leaves these three to future work.
      - dice
      - tversky
      - class-balanced-focal
    bands: [[5, 6, 7], [4, 5, 6, 7], [1, 2, 4, 5, 6, 7], all, [2, 6, 7], [1, 5, 6, 7], [6, 7], [2, 3, 4]]

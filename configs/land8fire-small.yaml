# The same comparisons in minutes on a CPU, for a handful of ten-band patches: each fold is one of four patches.
#   fotia detection patches PATCHES/*.tif --config configs/land8fire-small.yaml --out patches
#   fotia detection study --config configs/land8fire-small.yaml --data patches --out small-study
detection:
  patches:
    labels: vote
    folds: 4
  train:
    size: tiny
    tile: 64
    steps: 300
    batch_size: 8
    learning_rate: 0.01
  study:
    methods: [schroeder, kumar-roy, murphy, unet, upernet, mask2former, segformer, deeplabv3+, fcn, pspnet]
    folds: [1]
    losses:
      - cross-entropy
      - {name: focal, gamma: 1}
      - {name: focal, gamma: 2}
      - {name: focal, gamma: 4}
      - dice
      - tversky
      - class-balanced-focal
    bands: [[5, 6, 7], [4, 5, 6, 7], [1, 2, 4, 5, 6, 7], all, [2, 6, 7], [1, 5, 6, 7], [6, 7], [2, 3, 4]]

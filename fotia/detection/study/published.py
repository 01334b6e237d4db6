"""Tables 3 to 5 of the Land8Fire paper, as printed: F1, recall, precision, mean accuracy and IoU in percent."""

PUBLISHED = {
    ("methods", "schroeder"): (87.58, 82.98, 99.76, 91.49, 82.83),
    ("methods", "kumar-roy"): (70.75, 91.96, 61.08, 95.89, 57.24),
    ("methods", "murphy"): (74.25, 98.62, 62.44, 99.11, 61.45),
    ("methods", "unet"): (94.49, 93.28, 95.79, 96.62, 89.58),
    ("methods", "upernet"): (80.76, 74.42, 83.83, 87.17, 65.35),
    ("methods", "mask2former"): (80.27, 77.07, 83.90, 88.50, 67.29),
    ("methods", "segformer"): (80.26, 77.20, 83.82, 88.56, 67.36),
    ("methods", "deeplabv3+"): (78.96, 75.76, 82.54, 87.84, 65.62),
    ("methods", "fcn"): (64.99, 55.77, 79.54, 77.85, 49.38),
    ("methods", "pspnet"): (64.77, 55.34, 80.38, 77.64, 49.15),
    ("losses", "cross-entropy"): (95.63, 95.13, 97.71, 90.23, 86.17),
    ("losses", "focal γ=1"): (90.77, 85.40, 97.51, 92.70, 83.38),
    ("losses", "focal γ=2"): (92.62, 89.73, 95.86, 94.85, 86.28),
    ("losses", "focal γ=4"): (89.91, 85.09, 95.51, 92.53, 81.72),
    ("bands", "B5 B6 B7"): (96.99, 97.24, 96.73, 98.61, 94.15),
    ("bands", "B4 B5 B6 B7"): (96.39, 95.71, 97.39, 97.85, 93.31),
    ("bands", "B1 B2 B4 B5 B6 B7"): (96.20, 94.40, 98.08, 97.19, 92.68),
    ("bands", "all ten"): (96.17, 98.89, 93.59, 99.42, 92.62),
    ("bands", "B2 B6 B7"): (96.00, 96.53, 95.48, 98.25, 92.31),
    ("bands", "B1 B5 B6 B7"): (95.16, 96.50, 93.86, 98.23, 90.77),
    ("bands", "B6 B7"): (94.98, 93.52, 96.49, 96.75, 90.44),
    ("bands", "B2 B3 B4"): (32.70, 20.47, 81.32, 60.22, 19.55),
}

# The standard deviations over folds, which the paper gives for the networks of Table 3 alone.
PUBLISHED_SD = {
    ("methods", "unet"): (1.42, 3.01, 1.11, 1.49, 2.53),
    ("methods", "upernet"): (3.80, 8.11, 5.89, 4.05, 8.91),
    ("methods", "mask2former"): (5.25, 6.01, 5.83, 3.00, 7.16),
    ("methods", "segformer"): (6.13, 7.95, 5.43, 3.96, 8.31),
    ("methods", "deeplabv3+"): (6.69, 7.99, 5.68, 3.98, 8.88),
    ("methods", "fcn"): (14.12, 16.13, 8.56, 8.06, 14.88),
    ("methods", "pspnet"): (14.77, 16.49, 8.50, 8.24, 14.99),
}

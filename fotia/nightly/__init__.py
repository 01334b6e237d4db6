"""From tonight's files to tomorrow's products, unattended."""

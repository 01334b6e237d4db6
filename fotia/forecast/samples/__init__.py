"""The cells and days that a model learns from."""

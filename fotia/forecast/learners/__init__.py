"""How each kind of model is fitted to its samples."""

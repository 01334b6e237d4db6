"""Labels, patches and folds."""

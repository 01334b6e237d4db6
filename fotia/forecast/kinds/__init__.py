"""The kinds of trained model. Each is a `Predictor`, and loads its library only when it is used."""

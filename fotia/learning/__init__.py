"""What forecasting and detection share: training runs, tracking and the model bundle."""

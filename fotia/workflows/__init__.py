"""Jobs that join forecasting and evaluation."""

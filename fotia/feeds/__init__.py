"""Downloads from the free providers. No other package uses the network."""

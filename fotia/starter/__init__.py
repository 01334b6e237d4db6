"""A new project for any region, with free sources."""

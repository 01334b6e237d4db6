"""Make a cube from the providers' files, and keep it up to date."""

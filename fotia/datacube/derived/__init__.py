"""Inputs that are worked out from the cube when a map is made: fire history, recent weather, surroundings."""

"""Models, their training, and the maps they make."""

"""Networks, their training, and the maps they make."""

"""Daily weather, and the FWI from it."""

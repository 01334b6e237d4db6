"""Reduces each day's map and fires to a small record."""

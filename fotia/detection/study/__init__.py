"""The Land8Fire study and its measures."""

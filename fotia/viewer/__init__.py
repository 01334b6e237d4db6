"""The interactive map of the report and of the nightly page, and the geography that figures share with it."""

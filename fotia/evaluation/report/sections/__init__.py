"""One module for each section of the report, with its text, its tables and its figures."""

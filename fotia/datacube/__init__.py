"""Open, check, build and sample daily datacubes."""

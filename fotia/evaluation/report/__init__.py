"""An evaluation as files: tables, figures and the page."""

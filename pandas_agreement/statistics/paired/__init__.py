"""Two raters' measurements: their correlation and their differences."""

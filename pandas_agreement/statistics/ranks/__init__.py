"""Whether raters put the subjects in the same order."""

"""Coefficients of the form 1 − Do/De: the kappas, Gwet's coefficients and Krippendorff's alpha."""

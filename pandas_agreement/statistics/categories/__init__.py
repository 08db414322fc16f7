"""Agreement category by category, and why a kappa is what it is."""

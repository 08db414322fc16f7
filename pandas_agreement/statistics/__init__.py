"""The coefficients, a folder for each family, on encoded ratings and without pandas."""

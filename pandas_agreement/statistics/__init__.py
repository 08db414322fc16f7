"""The coefficients, a file per family, on encoded ratings and without pandas."""

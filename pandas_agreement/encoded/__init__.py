"""Ratings as NumPy arrays, and the counting and summing that every statistic shares."""

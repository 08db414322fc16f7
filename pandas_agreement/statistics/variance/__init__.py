"""Intraclass correlations and all else that is made of variance components."""

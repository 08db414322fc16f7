"""The steps from a dataset to a result frame: cut it into parts, settle gaps and weights, estimate, report."""

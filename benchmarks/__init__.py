"""Speed and coverage studies. Run each from the project's root, as `python -m benchmarks.<name>`."""

"""Pictures of the public results, a file for each. This folder is imported only when something is drawn."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError(
        "Plots need matplotlib, which comes with the plot extra. "
        'In a clone of pandas-agreement, run: pip install ".[plot]"'
    ) from error

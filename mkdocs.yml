site_name: pandas-agreement
site_description: Inter-rater agreement for pandas
exclude_docs: "*.py"
theme: readthedocs
validation:
  anchors: warn
nav:
  - index.md
  - Basics: [data.md, choosing.md, missing.md, intervals.md]
  - Methods: [categories.md, free-response.md, ranks.md, icc.md, method-comparison.md, comparing.md, planning.md]
  - Working with results: [cleaning.md, plots.md]
  - Large data: [speed.md, dask.md, limits.md]
  - Look-up: [coming-from.md, reference.md]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            heading_level: 3
            members_order: source
            show_bases: false
            show_root_toc_entry: false
            show_source: false

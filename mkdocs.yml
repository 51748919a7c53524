site_name: lrstats
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from the network
extra_css: [style.css]
use_directory_urls: false
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Start:
      - Guide: guide.md
      - From R, Stata or statsmodels: coming-from.md
      - Command line: command-line.md
  - Prepare the data:
      - Data files: files.md
      - Formulas: formulas.md
      - Missing data: missing-data.md
      - Large data: large-data.md
  - Fit your study:
      - Risk factors: analyses.md
      - Grouped data: grouped.md
      - Surveys: surveys.md
      - Other models: models.md
      - Warnings and errors: troubles.md
  - Predict:
      - Prediction models: prediction.md
      - Penalised fits: penalties.md
      - Saving a model: saving.md
  - Write it up:
      - The paper: paper.md
      - Tables, plots and reports: output.md
      - Methods: methods.md
  - Look it up:
      - Reference: reference.md
      - Performance: performance.md
      - Architecture: architecture.md

site_name: lrstats
theme: readthedocs
use_directory_urls: false
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Using it:
      - guide.md
      - analyses.md
      - surveys.md
      - grouped.md
      - penalties.md
      - prediction.md
      - models.md
      - formulas.md
      - missing-data.md
      - troubles.md
      - output.md
      - paper.md
      - saving.md
      - files.md
      - large-data.md
      - command-line.md
      - coming-from.md
  - Looking it up:
      - reference.md
      - methods.md
      - performance.md
      - architecture.md

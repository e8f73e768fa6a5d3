site_name: antrules
site_description: Learn rules and scorecards that people can read

# The built site also opens from a disk, and fetches no fonts.
use_directory_urls: false
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.tabs]
extra_css: [site.css]

# With --strict, each of these fails the build.
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.escapeall  # so that \< and \| look as they do in a Git host's preview
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Getting started:
      - Welcome: index.md
      - Tutorial: tutorial.md
      - Which learner to use: guides/which-learner.md
      - Coming from MYRA or Weka: myra-and-weka.md
  - Guides:
      - Whole jobs:
          - A credit scorecard: guides/credit.md
          - A clinical rule: guides/clinical.md
          - A price: guides/price.md
          - Explaining another model: guides/another-model.md
          - A warehouse table: guides/warehouse.md
          - A new Ant-Miner variant: guides/paper.md
      - Single steps:
          - Validating: validation.md
          - Deciding: decisions.md
          - Editing: editing.md
          - Reporting: report.md
          - Exporting: export.md
          - Monitoring: monitoring.md
          - Imitating: explaining.md
          - Comparing and tuning: workbench.md
      - Data that is not a table:
          - sequences.md
          - intervals.md
          - process.md
          - aspects.md
          - contours.md
  - Reference:
      - commands.md
      - Python at a glance: api.md
      - Python in full:
          - reference/learners.md
          - reference/models.md
          - reference/functions.md
          - reference/export.md
          - reference/patterns.md
      - reference/examples.md
      - data.md
      - databases.md
      - models.md
      - model-file.md
  - How it works:
      - how-it-works.md
      - Methods:
          - Rule lists: default-learner.md
          - scorecards.md
          - ant-miner.md
          - trees.md
          - instance-selection.md
          - prism.md
          - fuzzy.md
          - ensembles.md
          - genetic.md
      - benchmarks.md
      - study.md
      - architecture.md

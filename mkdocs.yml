site_name: jarbes_py
site_description: Bayesian meta-analysis that corrects for bias
strict: true
use_directory_urls: false # So that the site also opens from a folder.
exclude_docs: "*.py*"
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 3
hooks: [docs/site.py]
markdown_extensions: [admonition, tables, pymdownx.superfences]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            force_inspection: true # The model functions are made when first used.
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warn_missing_types: false }
            heading_level: 3
            inherited_members: true
            filters: ["!^_"]
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_source: false
            separate_signature: true
            line_length: 1000 # A line for each of fifty arguments would hide the text.

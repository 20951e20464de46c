site_name: ssvmkit
site_description: Latent structural SVMs and SELF, on compiled kernels
use_directory_urls: false # so that site/index.html opens straight from the disk
exclude_docs: |
  hooks.py
  __pycache__/
hooks: [docs/hooks.py]
validation:
  omitted_files: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false # it would need the network; Pygments colours the code instead
  navigation_depth: 3
extra_css: [code.css, site.css]

markdown_extensions:
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            allow_inspection: false
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            line_length: 100
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Start:
      - index.md
      - choosing.md
      - scaling.md
      - structures.md
  - Structural SVMs:
      - motifs.md
      - coreference.md
      - ranking.md
      - multiclass.md
      - labelling.md
      - own-problem.md
      - solvers.md
      - from-pystruct.md
  - SELF:
      - self.md
      - losses.md
      - orders.md
  - Working with it:
      - installing.md
      - files.md
      - datasets.md
      - saving.md
      - cluster.md
      - papers.md
      - teaching.md
  - Reference:
      - mathematics.md
      - limits.md
      - performance.md
      - api.md
      - architecture.md

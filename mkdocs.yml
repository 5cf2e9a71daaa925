site_name: clxp
site_description: The Python Array API standard on OpenCL, with automatic kernel fusion

theme:
  name: readthedocs
  navigation_depth: 3

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      enable_inventory: false
      handlers:
        python:
          paths: [src]
          options:
            extensions: [dev/site.py]
            filters: ["!^_[^_]", "!^__(all|hash|slots)__$"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - Start:
      - start/install.md
      - start/tutorial.md
      - start/numpy.md
      - start/porting.md
  - Guides:
      - guides/deferral.md
      - guides/devices.md
      - guides/memory.md
      - guides/sharing.md
      - guides/kernels.md
      - guides/libraries.md
  - Reference:
      - reference/numpy.md
      - reference/dtypes.md
      - reference/linalg.md
      - reference/random.md
      - reference/special.md
      - reference/filters.md
      - reference/limits.md
      - reference/performance.md
      - API:
          - reference/api/arrays.md
          - reference/api/functions.md
          - clxp.linalg: reference/api/linalg.md
          - clxp.fft: reference/api/fft.md
          - clxp.random: reference/api/random.md
          - clxp.ndimage: reference/api/ndimage.md
          - clxp.signal: reference/api/signal.md
          - clxp.special: reference/api/special.md
          - clxp.emath: reference/api/emath.md
          - clxp.lib: reference/api/lib.md
          - clxp.dask: reference/api/dask.md
          - reference/api/returned.md
  - For contributors:
      - code-map.md
      - contributing/testing.md
      - contributing/conformance.md

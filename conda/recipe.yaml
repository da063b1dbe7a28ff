# Built by conda/build. For conda-forge, replace `path` with a release's `url` and `sha256`,
# and add `about.homepage` and `extra.recipe-maintainers`. conda-forge supplies `python_min`.
context:
  version: "0.3.0"

package:
  name: gt-backbone
  version: ${{ version }}

source:
  path: ..

build:
  number: 0
  noarch: python
  script: python -m pip install . --no-deps --no-build-isolation
  python:
    entry_points:
      - gt-backbone = gt_backbone.cli:main

requirements:
  host:
    - python ${{ python_min }}.*
    - hatchling
    - pip
  run:
    - python >=${{ python_min }}
    # All of graph-tool's code. The graph-tool package adds GTK, and can be installed beside it.
    - graph-tool-base >=2.68
    - cairomm-1.16
    - pycairo
    - pyarrow
    - babel
    - joblib >=1.4
    - lazy-loader
    - lightgbm >=4
    - llvmlite
    - matplotlib-base >=3.8
    - networkx
    - numba >=0.60
    - numpy >=1.26
    - openpyxl
    - pandas >=2.2
    - plotly >=6
    - pynndescent
    - scikit-learn >=1.6
    - scipy >=1.13
    - threadpoolctl
    - tqdm
    - umap-learn >=0.5.8

tests:
  - python:
      imports:
        - gt_backbone
      pip_check: true
      python_version: ${{ python_min }}.*
  - script:
      - gt-backbone filter --example southern-women --seed 1
      - gt-backbone embed --example southern-women --seed 1
      - gt-backbone predict-links --example southern-women -n 3 --seed 1
    requirements:
      run:
        - python ${{ python_min }}.*

about:
  summary: "Network geometry for graph-tool: bipartite backbones and hyperbolic embeddings"
  license: MIT
  license_file: LICENSE

# The development environment. conda/run creates it and installs the package into it.
name: gt-backbone
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  # graph-tool-base holds all of graph-tool's code; with the cairo bindings it draws to files without GTK.
  - graph-tool-base>=2.98
  - cairomm-1.16
  - pycairo
  - pyarrow
  - babel
  - joblib>=1.4
  - lazy-loader
  - lightgbm>=4
  - llvmlite
  - matplotlib-base
  - networkx
  - numba>=0.60
  - numpy>=1.26
  - openpyxl
  - pandas>=2.2
  - plotly>=6
  - pynndescent
  - scikit-learn>=1.6
  - scipy>=1.13
  - threadpoolctl
  - tqdm
  - umap-learn>=0.5.8
  # Building, testing and documenting
  - distributed
  - hatchling
  - editables
  - hypothesis
  - mypy
  - myst-parser
  - numpydoc
  - pip
  - psutil
  - pytest
  - pytest-xdist
  - ruff
  - selenium
  - sphinx

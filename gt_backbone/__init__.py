"""Network geometry for graph-tool: bipartite backbones and hyperbolic embeddings."""

import lazy_loader

from gt_backbone._install import explaining_failure, require_graph_tool

require_graph_tool()

__version__ = "0.3.0"

# The public names are listed in __init__.pyi and load on first use, so that `--help` answers at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = explaining_failure(__getattr__)

"""Measures that judge a filter or an embedding."""

import sys

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Pickles of format 1 look for Validation there.
sys.modules[f"{__name__}.surrogates"] = sys.modules[__name__]

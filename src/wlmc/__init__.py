"""Audit and fix multicalibration when nobody has clean labels."""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi and imported on first use, so that `wlmc --help`
# and each job of the pipeline pay only for what they need.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

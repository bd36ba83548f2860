"""sapannot scores missense variants. Positions in this API are 0-based unless said otherwise."""

import lazy_loader

__version__ = "0.3.0"

# __init__.pyi is the public API. Each name is imported on first use, so a run pays only for what it
# needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

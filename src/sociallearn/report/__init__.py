"""Figures and pages. The names in __init__.pyi are public, for reports of your own."""

import lazy_loader

# They load on first use, since Matplotlib is slow to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

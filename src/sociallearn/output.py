"""Files that are written whole and never over others' work, and messages for the user."""

import lazy_loader

# The names in output.pyi load on first use, so that `sociallearn --help` stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub("sociallearn", __file__)

"""Design, simulate, run and fit social-learning experiments."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `sociallearn --help` stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

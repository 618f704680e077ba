"""Image files, point-spread functions, the paper's scenes, and blur and noise to order."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

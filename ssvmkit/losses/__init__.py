"""What SELF learns for: a loss on outputs, with the decoder that minimises its weighted sum."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

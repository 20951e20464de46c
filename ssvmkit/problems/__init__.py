"""What a structural SVM learns: a joint feature map, a loss and their argmaxes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

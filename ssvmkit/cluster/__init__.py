"""One fit across the workers of a Dask cluster. It needs the extra `ssvmkit[dask]`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

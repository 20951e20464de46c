import pytest

from ssvmkit._ext.runtime.label_simd import limit_vector_width


@pytest.fixture(params=[1, 4, 8], ids="{} lanes".format)
def lanes(request):
    """Run a test on each vector back end that the processor has."""
    limit_vector_width(request.param)
    yield
    limit_vector_width()

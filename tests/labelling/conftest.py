import pytest

from ssvmkit._ext.lanes import limit_lanes


@pytest.fixture(params=[1, 4, 8], ids="{} lanes".format)
def lanes(request):
    """Run a test on each vector back end that the processor has."""
    limit_lanes(request.param)
    yield
    limit_lanes()

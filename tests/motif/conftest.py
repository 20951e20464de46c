import pytest

from ssvmkit._ext.argmax.window_scan import INSTRUCTION_SETS


@pytest.fixture(scope="module", params=INSTRUCTION_SETS)
def instruction_set(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSVMKIT_SIMD", request.param)
        yield

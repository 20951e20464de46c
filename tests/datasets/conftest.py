import pytest


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """No test here may reach a real host, or the user's cache."""
    monkeypatch.setenv("SSVMKIT_OFFLINE", "1")
    monkeypatch.setenv("SSVMKIT_CACHE", str(tmp_path / "cache"))

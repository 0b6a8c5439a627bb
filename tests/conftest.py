import pytest


@pytest.fixture(autouse=True)
def own_config(tmp_path_factory, monkeypatch):
    """Keep the developer's config, hooks and preferences out of every test."""
    home = tmp_path_factory.getbasetemp() / "home"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))

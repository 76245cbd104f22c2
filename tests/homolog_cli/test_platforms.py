from types import SimpleNamespace

import pytest

from homolog_cli import platforms
from homolog_cli.main import main


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_windows_is_told_where_the_service_runs(monkeypatch, capsys, command):
    monkeypatch.setattr(platforms, "sys", SimpleNamespace(platform="win32"))
    assert main([command]) == 1
    assert "WSL or Docker" in capsys.readouterr().err

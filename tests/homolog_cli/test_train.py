import sys

import pytest

from homolog_cli.main import main


@pytest.mark.parametrize("flag", ["--seed=-1", "--workers=0", "--minutes=0", "--minutes=inf", "--minutes=nan"])
def test_a_number_out_of_range_is_refused(flag, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["train", "points", flag])
    assert f"{flag.split('=')[0]}: must be" in capsys.readouterr().err


def test_a_missing_extra_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "anny", None)
    monkeypatch.delitem(sys.modules, "homolog_lab.training.meshes.bake.bodies", raising=False)
    assert main(["train", "meshes", "-o", str(tmp_path)]) == 1
    assert "needs the package anny. Install the train extra" in capsys.readouterr().err

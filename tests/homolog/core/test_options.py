import numpy as np
import pytest

from homolog.core.errors import OptionError
from homolog.core.options import Options, changed_options, check_options_apply, make_options


def test_values_from_json_and_numpy_become_plain_options():
    options = make_options({"pins": np.array([[1, 2]]), "mirror": np.True_, "kind": "auto"})
    assert options == Options(pins=((1, 2),), mirror=True)
    assert repr(changed_options(options)) == "{'pins': ((1, 2),), 'mirror': True}"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"miror": True}, "no option 'miror'. The options are kind,"),
        ({"mirror": "false"}, "true or false"),
        ({"kind": "mesh"}, "one of auto, meshes"),
        ({"kind": ["meshes"]}, "one of auto, meshes"),
        ({"keypoints": 5}, "whole number from 100"),
        ({"keypoints": 500.0}, "whole number"),
        *(({"pins": pins}, "pins must be pairs") for pins in (None, "", [1, 2], [[1, -2]], [[1, 2.5]], [[1, True]])),
    ],
)
def test_a_wrong_option_says_what_is_right(values, cause):
    with pytest.raises(OptionError, match=cause):
        make_options(values)


def test_an_option_for_another_kind_is_refused():
    check_options_apply(Options(mirror=True), "meshes")
    with pytest.raises(OptionError, match="mirror applies only to meshes"):
        check_options_apply(Options(mirror=True), "images")

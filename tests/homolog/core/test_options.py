import numpy as np
import pytest

from homolog.core.errors import OptionError
from homolog.core.options import Options, changed_options, check_options_apply, make_options


def test_values_from_json_and_numpy_become_plain_options():
    options = make_options({"pins": np.array([[1, 2]]), "mirror": np.True_, "kind": "auto"})
    assert options == Options(pins=((1, 2),), mirror="always")
    assert repr(changed_options(options)) == "{'pins': ((1, 2),), 'mirror': 'always'}"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"miror": True}, "no option 'miror'. The options are kind,"),
        ({"guided": "false"}, "true or false"),
        ({"kind": "mesh"}, "one of auto, meshes"),
        ({"kind": ["meshes"]}, "one of auto, meshes"),
        ({"keypoints": 5}, "whole number from 100"),
        ({"keypoints": 500.0}, "whole number"),
        *(({"stiffness": wrong}, "a number from 0.1 to 10") for wrong in (0, float("nan"), "1", True, 10**400)),
        *(({"source_mask": wrong}, "must list what to leave out") for wrong in (None, 3, [-1], [1.5], [""], [[1]])),
        *(({"target_mask": wrong}, "must list vertices") for wrong in ("vertices:", "vertices:5-2", "vertices:a")),
        *(({"pins": pins}, "pins must be pairs") for pins in (None, "", [1, 2], [[1, -2]], [[1, 2.5]], [[1, True]])),
    ],
)
def test_a_wrong_option_says_what_is_right(values, cause):
    with pytest.raises(OptionError, match=cause):
        make_options(values)


def test_an_option_for_another_kind_is_refused():
    check_options_apply(Options(mirror="always"), "meshes")
    with pytest.raises(OptionError, match="mirror applies only to meshes"):
        check_options_apply(Options(mirror="always"), "images")


@pytest.mark.parametrize(
    ("given", "mask"),
    [
        ("hair", ("hair",)),
        ([7, "group:hair", 1, 2, 3, 2], ("group:hair", "vertices:1-3,7")),
        (np.array([False, True, True]), ("vertices:1-2",)),
        (np.array([4]), ("vertices:4",)),
        ([], ()),
    ],
)
def test_a_mask_becomes_selectors(given, mask):
    assert make_options({"source_mask": given, "stiffness": 2}) == Options(source_mask=mask, stiffness=2.0)

from itertools import combinations

import numpy as np
import pytest

from homolog.core.errors import InputError, LimitError
from homolog.multiview import records
from homolog.multiview.graph import MAX_PHOTOS, groups
from homolog.multiview.pairs import choose_pairs


def walk(places):
    """Each photo holds the descriptors of 6 stretches of a street, from its place on."""
    street = np.random.default_rng(0).exponential(25, (max(places) + 6, 20, 128)).clip(0, 255).astype(np.uint8)
    stored = [records.pack(descriptors=street[place : place + 6].reshape(-1, 128)) for place in places]
    return {row: f"{row}.jpg" for row in range(len(places))}, stored.__getitem__


def run(places, at_once=None):
    (names, features), tried = walk(places), {}
    while pairs := choose_pairs(names, features, tried)[:at_once]:
        assert not tried.keys() & pairs
        tried |= {(a, b): max(0, 6 - abs(places[a] - places[b])) for a, b in pairs}
    return tried


def test_a_small_set_tries_every_pair_in_the_order_of_its_files():
    assert list(run(range(12))) == list(combinations(range(12), 2))


@pytest.mark.parametrize("count", [30, 300])
def test_a_shuffled_walk_is_joined_with_a_few_pairs_for_each_photo(count):
    tried = run(np.random.default_rng(1).permutation(count))
    assert set(groups(range(count), tried).values()) == {0} and len(tried) < 7 * count


def test_bursts_are_joined_and_a_stopped_run_chooses_the_same_pairs():
    places = np.repeat([0, 50, 3], 10)
    tried = run(places)
    group = groups(range(30), tried)
    assert (group[0], group[10], group[20]) == (0, 1, 0)
    assert run(places, at_once=40) == tried


def test_too_few_or_too_many_photos_and_newer_features_are_refused(monkeypatch):
    for count, error in (1, InputError), (MAX_PHOTOS + 1, LimitError):
        with pytest.raises(error):
            choose_pairs(dict.fromkeys(range(count), "a.jpg"), None, {})
    stored = records.pack()
    monkeypatch.setattr(records, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="Upgrade"):
        records.unpack(stored)

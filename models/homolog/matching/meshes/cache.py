"""Finished searches, recalled when a pair is solved again. A result never depends on whether one was recalled."""

from weakref import WeakKeyDictionary, ref

import numpy as np
import torch

from homolog.core.options import Options
from homolog.matching.meshes.candidates import Candidate, Search
from homolog.matching.meshes.coarse import Coarse
from homolog.matching.meshes.pins import Pins
from homolog.matching.meshes.prepared import Prepared
from homolog.networks.device import choose_device
from homolog.networks.threads import Both

NUDGE = 0.08  # geodesic, in units of √area: a pin this near the free map's answer only adjusts that map

# Each target's last search without pins. It goes when the prepared target does.
_found: WeakKeyDictionary[Prepared, tuple[ref[Prepared], torch.device, Both[Coarse], list[Candidate]]] = (
    WeakKeyDictionary()
)


def finished_search(shapes: Both[Prepared], options: Options) -> Search:
    """Pins that overturn the free map guide a search of their own. Others act from the next fit on."""
    pins = Pins(shapes, np.array(options.pins, int).reshape(-1, 2).T)
    search = _free_search(shapes, choose_device(options.device))
    if options.pins and (search.best.motion is not None or not _are_nudges(pins, search.best)):
        search = Search(shapes, pins, search.device)
        search.run()
    search.pins = pins
    return search


def _free_search(shapes: Both[Prepared], device: torch.device) -> Search:
    search, found = Search(shapes, Pins(shapes, np.empty((2, 0), int)), device), _found.get(shapes[1])
    if found and found[0]() is shapes[0] and found[1] == device:
        search.coarse, search.tried = found[2:]
    else:
        search.run()
        _found[shapes[1]] = ref(shapes[0]), device, search.coarse, search.tried
    return search


def _are_nudges(pins: Pins, candidate: Candidate) -> bool:
    (source, target), fit = pins.shapes, candidate.fits[0]
    cells = pins.cells(0, source.proxy)
    landed, pinned = (
        target.nodes.distances[fit.partner_of(cells)],
        target.nodes.distances[pins.cells(1, target.proxy)],
    )
    # The largest difference of distances to the nodes is nearly the geodesic distance between two points.
    return bool(fit.is_active[cells].all() and np.abs(landed - pinned).max() < NUDGE)

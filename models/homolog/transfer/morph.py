"""The source in the target's shape."""

from weakref import WeakKeyDictionary

from homolog.core.arrays import Floats
from homolog.core.errors import InputError
from homolog.core.progress import Progress, ignore_progress
from homolog.core.results import MeshResult, Result, Wrap

_wraps: WeakKeyDictionary[MeshResult, Wrap] = WeakKeyDictionary()


def wrap(result: Result, progress: Progress = ignore_progress) -> Wrap:
    """Deform the source to lie on the target without folds, starting from the map. What has no partner follows.

    It is worked out once for each result, unless the result holds it already.
    """
    if not isinstance(result, MeshResult):
        raise InputError(f"Only a mesh can be wrapped, and this result is of {result.kind}.")
    if result.wrap is None and result not in _wraps:
        from threadpoolctl import threadpool_limits

        from homolog.registration.wrap.template import wrap_template  # it loads numba

        with threadpool_limits(1, "blas"):  # its matrices are small
            _wraps[result] = wrap_template(result, progress)
    return result.wrap or _wraps[result]


def wrapped(result: MeshResult, progress: Progress = ignore_progress) -> MeshResult:
    """The result as `match(..., wrap=True)` gives it: holding its wrap, and with a map that follows the wrap."""
    from homolog.registration.wrap.landing import with_wrap_as_map

    return result if result.wrap else with_wrap_as_map(result, wrap(result, progress))


def morphed_points(result: MeshResult) -> Floats:
    return wrap(result).points

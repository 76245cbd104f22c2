"""What the commands show on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from homolog.core.progress import Progress


def printable(text: str) -> str:
    """Messages quote users' files, whose control characters a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else "\ufffd" for c in text)


@contextmanager
def progress_bar(always: bool = False) -> Iterator[Progress]:
    """A bar on standard error. Unless `always`, it shows only on a terminal."""
    from tqdm import tqdm

    layout = "{percentage:3.0f}% |{bar:24}| {elapsed}<{remaining} {desc}"
    with tqdm(total=1, bar_format=layout, leave=False, disable=False if always else None) as bar:

        def show(stage: str, done: float) -> None:
            bar.n = done
            bar.set_description_str(printable(stage))

        yield show

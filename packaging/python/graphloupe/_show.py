"""Draws a model, or opens it in the window."""

import os
import sys
from dataclasses import dataclass, field

from ._models import Model, model_file
from ._program import Option, call, flags, scratch_files, warn


@dataclass(frozen=True)
class Picture:
    """A drawing of a graph, which a notebook displays."""

    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg


def render(model: Model, **options: Option) -> Picture:
    """Takes the options of `graphloupe render`, such as `expand_all=True`."""
    with scratch_files() as scratch:
        path, picture = model_file(model, scratch, needs_weights=False), scratch.path("graph.svg")
        outcome = call(["render", path, f"--output={picture}", *flags(options)])
        # Of an object it would only miss the data files, which were left out on purpose.
        warn(outcome.messages if isinstance(model, str | os.PathLike) else [])
        return Picture(picture.read_text(encoding="utf-8"))


def show(model: Model, *, window: bool | None = None, **options: Option) -> None:
    """In a notebook, displays the graph. Elsewhere, or with `window=True`, opens the window until you close it."""
    if window is None:
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        window = not hasattr(shell, "kernel")
    if window:
        with scratch_files() as scratch:
            call([model_file(model, scratch), *flags(options)])
    else:
        from IPython.display import display

        display(render(model, **options))

"""Shows, runs, compares and rewrites neural-network graphs, with the program `graphloupe` that is on PATH.

Further keyword arguments become the program's options: `seed=3` is `--seed 3`, `outputs_only=True` is `--outputs-only`,
and `dim={"batch": 8}` is `--dim batch=8`.
"""

from ._compare import compare
from ._program import Error, ModelError, ModelWarning
from ._report import Pair, Report
from ._rewrites import (
    SavedModel,
    convert,
    convert_opset,
    convert_precision,
    edit,
    make_batch_dynamic,
    set_dimension,
    simplify,
)
from ._run import run
from ._show import Picture, render, show

__all__ = [
    "Error",
    "ModelError",
    "ModelWarning",
    "Pair",
    "Picture",
    "Report",
    "SavedModel",
    "compare",
    "convert",
    "convert_opset",
    "convert_precision",
    "edit",
    "make_batch_dynamic",
    "render",
    "run",
    "set_dimension",
    "show",
    "simplify",
]

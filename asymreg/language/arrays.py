"""The arithmetic of NumPy arrays."""

from collections.abc import Callable
from fractions import Fraction
from importlib import import_module
from typing import Any

import numpy as np

from asymreg.language.evaluation import Arithmetic


def _special(name: str) -> Callable[..., Any]:
    # Few formulas need scipy.special, and it is slow to import.
    return lambda *arguments: getattr(import_module("scipy.special"), name)(*arguments)


def _float(value: Fraction) -> np.float64:
    try:
        return np.float64(value)
    except OverflowError:
        return np.float64(np.inf if value > 0 else -np.inf)


ARRAYS = Arithmetic(
    number=_float,
    constants={"pi": np.float64(np.pi), "euler_gamma": np.float64(np.euler_gamma), "e": np.exp(1)},
    functions={
        "sqrt": np.sqrt,
        "exp": np.exp,
        "log": np.log,
        "sin": np.sin,
        "cos": np.cos,
        "tan": np.tan,
        "Gamma": _special("gamma"),
        "Beta": _special("beta"),
        "zeta": _special("zeta"),
    },
)

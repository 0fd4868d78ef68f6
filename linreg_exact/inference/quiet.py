"""An undefined statistic is NaN or Inf, as in R. That is an answer, not a cause for numpy's warnings."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

quietly = np.errstate(all="ignore")


def statistic[Result](method: Callable[[Any], Result]) -> cached_property[Result]:
    """A cached attribute that is computed quietly."""
    return cached_property(quietly(method))

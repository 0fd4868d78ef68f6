"""NumPy's `linalg.lstsq`, with `corrcoef` for a plain line."""

from typing import Any

import numpy as np

from linreg_exact.adapters.callables import implementation


@implementation(name="numpy", version=np.__version__)
def fit(design: Any, y: Any) -> dict[str, Any]:
    """One problem, with the default settings."""
    return {"estimate": np.linalg.lstsq(design, y)[0], "cor": np.corrcoef(design[:, -1], y)[0, 1]}

"""scikit-learn's `LinearRegression`, which fits the intercept itself."""

from typing import Any

import sklearn
from sklearn.linear_model import LinearRegression

from linreg_exact.adapters.callables import implementation


@implementation(name="sklearn", version=sklearn.__version__)
def fit(design: Any, y: Any, intercept: bool, weights: Any, new: Any) -> dict[str, Any]:
    """One problem, with the default settings."""
    own = intercept and design.shape[1] > 1  # it needs at least one feature, so a lone intercept stays a column
    features = design[:, own:]
    model = LinearRegression(fit_intercept=own).fit(features, y, sample_weight=weights)
    return {
        "estimate": [model.intercept_] * own + list(model.coef_),
        "r.squared": model.score(features, y, sample_weight=weights),
        "fitted": model.predict(features),
        "predict.fit": None if new is None else model.predict(new[:, own:]),
    }

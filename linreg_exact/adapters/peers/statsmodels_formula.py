"""statsmodels' formula interface, with `anova_lm`."""

from typing import Any

import pandas as pd
import statsmodels
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from linreg_exact.adapters.callables import implementation


@implementation(name="statsmodels-formula", version=statsmodels.__version__, dialect="plain")
def fit(formula: str, data: Any, factors: Any, weights: Any, level: float, new: Any, tables: Any) -> dict[str, Any]:
    """Results are by patsy's names, since its order of terms is not R's."""

    def frame(columns: Any) -> Any:
        categories = {name: pd.Categorical(columns[name], factor["levels"]) for name, factor in factors.items()}
        return pd.DataFrame(columns | categories)

    result = (
        smf.ols(formula, frame(data)) if weights is None else smf.wls(formula, frame(data), weights=weights)
    ).fit()
    limits = result.conf_int(1 - level)
    results = {
        "estimate": result.params, "std.error": result.bse, "t.value": result.tvalues, "p.value": result.pvalues,
        "conf.low": limits[0], "conf.high": limits[1], "nobs": result.nobs, "df.residual": result.df_resid,
        "sigma": result.scale**0.5, "r.squared": result.rsquared, "f.value": result.fvalue,
        "anova.sumsq": anova_lm(result)["sum_sq"].rename({"Residual": "Residuals"}),
    }  # fmt: skip
    for kind in (kind for kind in (2, 3) if f"anova{kind}" in (tables or ())):
        table = anova_lm(result, typ=kind).rename({"Residual": "Residuals"})
        results |= {f"anova{kind}.sumsq": table["sum_sq"], f"anova{kind}.df": table["df"]}
    return results if new is None else results | {"predict.fit": result.predict(frame(new)).to_numpy()}

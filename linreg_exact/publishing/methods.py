"""The published works that define the quantities beyond least squares itself."""

from collections.abc import Iterable

from linreg_exact.cases.quantities import QuantityId
from linreg_exact.cases.questions import Questions

_MACKINNON = "MacKinnon and White (1985), Journal of Econometrics 29, 305-325"
_FOX = "Fox (2016), Applied Regression Analysis and Generalized Linear Models, 3rd edition"
_KOENKER = "Koenker (1981), Journal of Econometrics 17, 107-112"
_SEARLE = "Searle, Speed and Milliken (1980), The American Statistician 34, 216-221"
_CLUSTER_FACTOR = (
    "with the small-sample factor of Zeileis, Köll and Graham (2020), Journal of Statistical Software 95(1)"
)
SOURCES = {
    "anova2": _FOX,
    "anova3": _FOX,
    "drop1": "Chambers and Hastie (1992), Statistical Models in S",
    "vif": "Fox and Monette (1992), Journal of the American Statistical Association 87, 178-183",
    "HC0": "White (1980), Econometrica 48, 817-838",
    "HC1": _MACKINNON,
    "HC2": _MACKINNON,
    "HC3": "Long and Ervin (2000), The American Statistician 54, 217-224",
    "HC4": "Cribari-Neto (2004), Computational Statistics and Data Analysis 45, 215-233",
    "one-way clusters": "Liang and Zeger (1986), Biometrika 73, 13-22, " + _CLUSTER_FACTOR,
    "two-way clusters": "Cameron, Gelbach and Miller (2011), Journal of Business and Economic Statistics 29, 238-249, "
    + _CLUSTER_FACTOR,
    "NeweyWest": "Newey and West (1987), Econometrica 55, 703-708",
    "hypothesis": "Wald (1943), Transactions of the American Mathematical Society 54, 426-482",
    "emmeans": _SEARLE,
    "pairs": _SEARLE,
    "holm": "Holm (1979), Scandinavian Journal of Statistics 6, 65-70",
    "bonferroni": "Dunn (1961), Journal of the American Statistical Association 56, 52-64",
    "bptest": "Breusch and Pagan (1979), Econometrica 47, 1287-1294; " + _KOENKER,
    "dwtest": "Durbin and Watson (1950), Biometrika 37, 409-428",
}


def sources_of(ids: Iterable[QuantityId], questions: Questions) -> list[str]:
    """Those behind these values, each once."""
    robust, methods = questions.robust, []
    for id_ in ids:
        methods.append(id_.name.partition(".")[0])
        if robust and "vcov" in id_.quantity.needs:
            methods.append((robust.kind, "one-way clusters", "two-way clusters")[len(robust.cluster)])
        if id_.name == "pairs.p.value":
            methods.append(questions.adjust)
    return list(dict.fromkeys(SOURCES[method] for method in methods if method in SOURCES))

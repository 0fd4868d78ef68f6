"""Rebuilds fixtures/data, its catalogue, and the certified values in fixtures/nist.

Needs R with HistData, MASS and nycflights13, and NIST's regression files from Debian's gretl-data.
"""

import argparse
import hashlib
import lzma
import re
import subprocess
from pathlib import Path

import scipy

from linreg_exact.adapters.registry import rscript
from linreg_exact.cases.yaml_files import read_yaml, write_yaml
from linreg_exact.common.bundled import FIXTURES, data_sets
from linreg_exact.grading.authoring import write_fixture

DATA = FIXTURES / "data"
COMPRESS_ABOVE = 100_000

# Each set's R object, and the credit that its help page gives.
FROM_R = {
    "airquality": ("datasets::airquality", "New York State Department of Conservation and National Weather Service"),
    "airquality_sqrt": ("datasets::airquality", "rows with Ozone, less 25 August; Ozone is R's root of Ozone_ppb"),
    "animals": ("MASS::Animals", "Rousseeuw and Leroy (1987)"),
    "anorexia": ("MASS::anorexia", "Hand, Daly, McConway, Lunn and Ostrowski (1993)"),
    "anscombe": ("datasets::anscombe", "Anscombe (1973)"),
    "attitude": ("datasets::attitude", "Chatterjee and Price (1977)"),
    "birthwt": ("MASS::birthwt", "Hosmer and Lemeshow (1989)"),
    "cars": ("datasets::cars", "Ezekiel (1930)"),
    "cats": ("MASS::cats", "Fisher (1947)"),
    "chickwts": ("datasets::chickwts", "Biometrika 35 (1948)"),
    "co2": ("datasets::CO2", "Potvin, Lechowicz and Tardif (1990)"),
    "esoph": ("datasets::esoph", "Breslow and Day (1980)"),
    "faithful": ("datasets::faithful", "W. Härdle"),
    "flights": ("nycflights13::flights", "US Bureau of Transportation Statistics; the columns air_time and distance"),
    "formaldehyde": ("datasets::Formaldehyde", "Bennett and Franklin (1954)"),
    "galton": ("HistData::Galton", "Galton (1886)"),
    "hills": ("MASS::hills", "Atkinson (1986)"),
    "insectsprays": ("datasets::InsectSprays", "Beall (1942)"),
    "insurance": ("MASS::Insurance", "Baxter, Coutts and Ross (1980)"),
    "iris": ("datasets::iris", "Anderson (1935) and Fisher (1936)"),
    "lifecyclesavings": ("datasets::LifeCycleSavings", "Belsley, Kuh and Welsch (1980)"),
    "mtcars": ("datasets::mtcars", "Henderson and Velleman (1981)"),
    "npk": ("datasets::npk", "Imperial College, London, M.Sc. exercise sheet"),
    "penguins": ("datasets::penguins", "Gorman, Williams and Fraser (2014), Palmer Station LTER"),
    "plantgrowth": ("datasets::PlantGrowth", "Dobson (1983)"),
    "pressure": ("datasets::pressure", "Weast (1973)"),
    "puromycin": ("datasets::Puromycin", "Treloar (1974), in Bates and Watts (1988)"),
    "stackloss": ("datasets::stackloss", "Brownlee (1960)"),
    "states": ("datasets::state.x77", "US Bureau of the Census (1977)"),
    "swiss": ("datasets::swiss", "Mosteller and Tukey (1977)"),
    "toothgrowth": ("datasets::ToothGrowth", "Bliss (1952)"),
    "trees": ("datasets::trees", "Meyer (1953), in Ryan, Joiner and Ryan (1976)"),
    "warpbreaks": ("datasets::warpbreaks", "Tippett (1950)"),
    "whiteside": ("MASS::whiteside", "Derek Whiteside, UK Building Research Station"),
    "women": ("datasets::women", "The World Almanac and Book of Facts (1975)"),
}
NIST_TERMS = "A work of the United States government, which is not under copyright there. Credit NIST."
NUMBER = r"-?\d*\.\d*(?:E[-+]\d+)?|Infinity"


def from_r() -> dict[str, dict[str, str]]:
    pairs = [f"{name}={source}" for name, (source, _) in FROM_R.items()]
    command = [rscript(), "--vanilla", str(Path(__file__).with_suffix(".R")), str(DATA), *pairs]
    records = {}
    for line in subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines():
        name, version, licence = line.split("\t")
        source, credit = FROM_R[name]
        terms = f"{licence}: GPL-2 | GPL-3" if licence.startswith("Part of R") else licence
        records[name] = {"origin": f"R's {source}, version {version} ({credit})", "terms": terms}
    return records


def from_nist(path: Path, is_anova: bool, package: str) -> tuple[str, dict[str, str]]:
    """Writes one set's numbers and its fixture. NIST's files all have a header of 60 lines."""
    lines = path.read_text().splitlines()
    head, rows = "\n".join(lines[:60]), [line.split() for line in lines[60:] if line.strip()]
    predictors = ["x"] if len(rows[0]) == 2 else [f"x{index}" for index in range(1, len(rows[0]))]
    name = f"nist_{path.stem.lower()}"
    header = ["group", "y"] if is_anova else ["y", *predictors]
    (DATA / f"{name}.csv").write_text("".join(",".join(row) + "\n" for row in [header, *rows]))

    def after(label: str) -> list[str]:
        found = re.search(rf"^ *{label}((?: +(?:{NUMBER}))+)", head, re.MULTILINE)
        return found[1].replace("Infinity", "Inf").split()

    model, residual = after(r"(?:Regression|Between \w+) +\d+"), after(r"(?:Residual|Within \w+) +\d+")
    certified = {"sigma": after("Standard Deviation")[0], "r.squared": after("(?:Certified )?R-Squared")[0]}
    certified |= {"ssr": model[0], "sse": residual[0], "f.value": model[2], "anova.meansq[Residuals]": residual[1]}
    if is_anova:
        terms = ["factor(group)"]
        certified["anova.meansq[factor(group)]"] = model[1]
    else:
        indexes = [int(index) for index in re.findall(rf"^ *B(\d+) +(?:{NUMBER})", head, re.MULTILINE)]
        terms = predictors if len(predictors) > 1 else ["x", *(f"I(x^{power})" for power in indexes if power > 1)]
        for index in indexes:
            term = ["(Intercept)", *terms][index]
            certified[f"estimate[{term}]"], certified[f"std.error[{term}]"] = after(f"B{index}")
        terms = terms if 0 in indexes else ["0", *terms]

    kind = "analysis of variance" if is_anova else "linear regression"
    difficulty = re.search(r"(\w+) Level of Difficulty", head)[1].lower()
    fixture = FIXTURES / "nist" / f"{path.stem.lower()}.yaml"
    document = read_yaml(fixture) if fixture.exists() else {"format": 1}
    document |= {"title": f"NIST's {path.stem}: {kind}, {difficulty} difficulty", "data": name}
    document["formula"] = "y ~ " + " + ".join(terms)
    for quantity, text in certified.items():
        document.setdefault("quantities", {}).setdefault(quantity, {})["certified"] = text
    write_fixture(fixture, document)
    return name, {"origin": f"NIST Statistical Reference Datasets, {path.stem}, from {package}", "terms": NIST_TERMS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nist", type=Path, default=Path("/usr/share/gretl/data/nist"), help="the regression files")
    records = from_r()
    records |= (from_nist(path, False, "Debian's gretl-data") for path in parser.parse_args().nist.glob("*.dat"))
    anova = Path(scipy.__file__).parent / "stats/tests/data/nist_anova"
    records |= (from_nist(path, True, "SciPy's wheel") for path in anova.glob("*.dat"))
    for path in DATA.glob("*.csv"):
        if path.stat().st_size > COMPRESS_ABOVE:
            path.with_suffix(".csv.xz").write_bytes(lzma.compress(path.read_bytes(), preset=9))
            path.unlink()
    sums = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in data_sets().items()}
    listed = {name: records[name] | {"sha256": sums[name]} for name in sorted(records)}
    write_yaml(DATA / "catalogue.yaml", {"format": 1, "sets": listed})


if __name__ == "__main__":
    main()

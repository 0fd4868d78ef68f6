"""Feeds seeded random text to `lm`. Each must give a model or a clear error, and quickly."""

import argparse
import random
import time
import warnings
from collections import Counter

from differential import random_document, random_terms

from linreg_exact import LinregError, lm

_SPACED = """
    + - * / : ^ ( ) ( ) , ~ . = ! & | < > [ ] ` " ' % %in% %% ** == != \\ ; $ { "a"
    0 1 2 3 0.5 1e3 1e-400 1e999999999 99999999999999999999 2L 1.5L TRUE T NA x z g b y k o é \0
    I( log( exp( sqrt( abs( poly( scale( factor( offset( raw=TRUE degree= center= base= exp(exp(
"""
PIECES = [*_SPACED.split(), "\n", " "]


def random_text(source: random.Random) -> str:
    if source.random() < 0.25:
        return source.choice(["", "y ~ "]) + " ".join(source.choices(PIECES, k=source.randint(0, 9)))
    text = "y ~ " + random_terms(source, source.randint(0, 2))
    for _ in range(source.randint(1, 3)):
        start = source.randrange(len(text) + 1)
        piece = source.choice(PIECES) * source.choice([0, 1, 1, 1, 1, 1, 1, 1, 2, 300])
        text = text[:start] + piece + text[start + source.choice([0, 0, 1, 3]) :]
    return text


def run(texts: int, seed: int) -> tuple[Counter[str], float]:
    """How the texts ended, and the longest that any took. Any other exception gets through."""
    source, endings, slowest = random.Random(seed), Counter[str](), 0.0
    data = random_document(random.Random(0))["data"]
    for _ in range(texts):
        text, start = random_text(source), time.perf_counter()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UserWarning)
                lm(text, data, engine=source.choice(["exact", "float64"])).summary()
            endings["a model"] += 1
        except LinregError as error:
            endings[type(error).__name__] += 1
        except Exception as error:
            error.add_note(f"The text was {text!r}")
            raise
        slowest = max(slowest, time.perf_counter() - start)
    return endings, slowest


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    endings, slowest = run(**vars(parser.parse_args()))
    print(f"{dict(endings)}; the slowest took {slowest:.2f} s")

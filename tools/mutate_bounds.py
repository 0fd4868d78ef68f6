"""Sets each error bound of the exact engine to zero in turn, and checks that a test then fails."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
ENGINES = Path("linreg_exact/engines")
TIMEOUT_SECONDS = 300

ENCLOSURE, ENCLOSED, COMPENSATED = "exact/rows/enclosure.py", "exact/rows/enclosed.py", "compensated.py"
FIXED, POOLING = "exact/rows/fixed.py", "pooling.py"
COLUMNS, SHARP, POOLED = "exact/rows/enclosed_columns.py", "exact/rows/sharp.py", "exact/rows/pooled.py"
CROSS_PRODUCTS, POINTWISE = "exact/sums/cross_products.py", "exact/sums/pointwise.py"
LOG_WEIGHTS, ALIASING, ROUNDING = "exact/log_weights.py", "exact/solving/aliasing.py", "exact/number/rounding.py"
TEST_FILES = {
    **dict.fromkeys([ENCLOSURE, ENCLOSED, COMPENSATED], "test_enclosure_bounds.py"),
    **dict.fromkeys([FIXED, POOLING], "test_fixed_bounds.py"),
    **dict.fromkeys(
        [COLUMNS, SHARP, POOLED, CROSS_PRODUCTS, POINTWISE, LOG_WEIGHTS, ALIASING], "test_column_bounds.py"
    ),
    ROUNDING: "test_rounding_bounds.py",
}


class Mutation(NamedTuple):
    """Replaces the one occurrence of `text` in `file`, which is relative to `ENGINES`."""

    name: str
    file: str
    text: str
    replacement: str


_TABLE = [
    ("step error", ENCLOSURE, "_STEP_ERROR = 2.0**-99", "_STEP_ERROR = 0.0"),
    ("underflow", ENCLOSURE, "_UNDERFLOW = 2.0**-1000", "_UNDERFLOW = 0.0"),
    ("stack: radius", ENCLOSURE, "low.T), radius.T)", "low.T), 0.0)"),
    ("on_rows: radius", ENCLOSURE, "Compensated(high, low), self.radius)", "Compensated(high, low), 0.0)"),
    ("transpose: radius", ENCLOSURE, "self.radius.T)", "0.0)"),
    ("index: radius", ENCLOSURE, "self.radius[index]", "0.0"),
    ("negate: radius", ENCLOSURE, "-self.centre, self.radius", "-self.centre, 0.0"),
    ("add: left radius", ENCLOSURE, "self.radius + other.radius + _STEP", "other.radius + _STEP"),
    ("add: right radius", ENCLOSURE, "self.radius + other.radius + _STEP", "self.radius + _STEP"),
    ("add: left step error", ENCLOSURE, "(self.size + other.size)", "other.size"),
    ("add: right step error", ENCLOSURE, "(self.size + other.size)", "self.size"),
    ("add: round up", ENCLOSURE, "radius * _ROUND_UP, self", "radius, self"),
    ("multiply: left radius", ENCLOSURE, "self.radius * other_size", "0"),
    ("multiply: right radius", ENCLOSURE, "reach * other.radius", "self.radius * other.radius"),
    ("multiply: product of radii", ENCLOSURE, "reach * other.radius", "size * other.radius"),
    ("multiply: step error", ENCLOSURE, "_STEP_ERROR * (size * other_size)", "0"),
    ("multiply: underflow", ENCLOSURE, "_ROUND_UP + underflow", "_ROUND_UP"),
    ("multiply: round up", ENCLOSURE, "radius * _ROUND_UP + underflow", "radius + underflow"),
    ("divide: left radius", ENCLOSURE, "(self.radius + slack + ", "(slack + "),
    ("divide: right radius", ENCLOSURE, "slack + size * other.radius", "slack"),
    ("divide: least divisor", ENCLOSURE, "other.size - 2 * other.radius", "other.size"),
    ("divide: step error", ENCLOSURE, "0) + _STEP_ERROR * size", "0)"),
    ("divide: remainder underflow", ENCLOSURE, "(self.radius + slack + ", "(self.radius + "),
    ("divide: quotient underflow", ENCLOSURE, "_ROUND_UP + slack", "_ROUND_UP"),
    ("divide: round up", ENCLOSURE, "radius * _ROUND_UP + slack", "radius + slack"),
    ("sqrt: radius", ENCLOSURE, "spread = (self.radius + ", "spread = ("),
    ("sqrt: underflow", ENCLOSURE, "_UNDERFLOW * (self.size > 0)", "0"),
    ("sqrt: step error", ENCLOSURE, "_STEP_ERROR * root.high", "0"),
    ("sqrt: domain margin", ENCLOSURE, "self.size >= 2 * self.radius", "self.size >= 0"),
    ("sum: radius", ENCLOSURE, "self.radius.sum(axis)", "0"),
    ("sum: step error", ENCLOSURE, "2 * term_count.bit_length()", "0"),
    ("sum: round up", ENCLOSURE, "_ROUND_UP**term_count", "1"),
    ("matmul: left radius", ENCLOSURE, "self.radius @ other.size", "0"),
    ("matmul: right radius", ENCLOSURE, "(self.size + self.radius) @", "self.radius @"),
    ("matmul: product of radii", ENCLOSURE, "(self.size + self.radius) @", "self.size @"),
    ("matmul: step error", ENCLOSURE, "4 * _STEP_ERROR", "0.0"),
    ("matmul: underflow", ENCLOSURE, "scale) + _UNDERFLOW", "scale)"),
    ("matmul: round up", ENCLOSURE, "_ROUND_UP ** len(other.radius)", "1"),
    ("rounded: radius", ENCLOSURE, "margin = 2 * self.radius", "margin = 0"),
    ("rounded: rounding of the margin", ENCLOSURE, "np.abs(low) * 2.0**-50", "0"),
    ("_split: remainder", ENCLOSURE, "2 * float(error.upper())", "0"),
    ("_split: underflow", ENCLOSURE, "upper()) + _UNDERFLOW", "upper())"),
    ("_split: non-finite value", ENCLOSURE, "is None else np.inf", "is None else 0.0"),
    ("mapped: radius", ENCLOSED, "values.centre, np.inf", "values.centre, 0.0"),
    ("balanced_product: underflow", COMPENSATED, "np.maximum(columns, -970)", "columns"),
    ("of: truncation", FIXED, "_HALF, _power_of_two(low))", "_HALF)"),
    ("of_balls: radius", FIXED, "max(ball.rad() for ball in balls.flat)", "0"),
    ("of_balls: truncation", FIXED, "balls.flat) + _power_of_two(low)", "balls.flat)"),
    ("stack: radius", FIXED, "max(part.radius.upper() for _, part in parts))", "_NO_ERROR)"),
    ("stack: limb bound", FIXED, "low, max(part.bound for _, part in parts)", "low, 0"),
    ("concatenate: radius", FIXED, "low, bound, radius)", "low, bound)"),
    ("concatenate: limb bound", FIXED, "low, bound, radius)", "low, 0, radius)"),
    ("balls: radius", FIXED, "radius = self.radius.upper()", "radius = 0"),
    ("shifted: radius", FIXED, "self.radius * _power_of_two(exponent)", "_NO_ERROR"),
    ("widened: radius", FIXED, "self.radius + error", "error"),
    ("widened: added error", FIXED, "self.radius + error", "self.radius"),
    ("_carry: dropped limbs", FIXED, "self.radius += _power_of_two(self.low)", "pass"),
    ("size: lower limbs", FIXED, "0.51 *", "0 *"),
    ("size: radius", FIXED, "- 1)) + self.radius", "- 1))"),
    ("combined: radius", FIXED, "self.radius * gain", "_NO_ERROR"),
    ("combined: limb bound", FIXED, "self.low, self.bound * gain", "self.low, 0"),
    ("index: radius", FIXED, ".T, self.low, self.bound, self.radius)", ".T, self.low, self.bound)"),
    ("negate: radius", FIXED, "-self.limbs, self.low, self.bound, self.radius", "-self.limbs, self.low, self.bound"),
    ("add: left radius", FIXED, "first.radius + second.radius", "second.radius"),
    ("add: right radius", FIXED, "first.radius + second.radius", "first.radius"),
    ("add: left limb bound", FIXED, "first.bound + second.bound", "second.bound"),
    ("add: right limb bound", FIXED, "first.bound + second.bound", "first.bound"),
    ("_aligned: radius", FIXED, "excess, value.radius)", "excess)"),
    ("_aligned: limb bound", FIXED, "_HALF * 2.0**excess", "0"),
    ("_plan: left radius", FIXED, "self.radius * other.size", "0"),
    ("_plan: right radius", FIXED, "self.size * other.radius", "0"),
    ("_plan: truncation", FIXED, "error += overlap *", "error += 0 *"),
    ("_plan: term count", FIXED, "error * terms", "error"),
    ("multiply: radius", FIXED, "places.start, bound, error)", "places.start, bound)"),
    ("multiply: limb bound", FIXED, "terms * _HALF**2", "0"),
    ("matmul: radius", FIXED, "_EXACT / 2, error)", "_EXACT / 2)"),
    ("matmul: limb bound", FIXED, "_EXACT / 2, error)", "0, error)"),
    ("run_products: radius", FIXED, ".max()), error)", ".max()))"),
    ("run_products: limb bound", FIXED, "max(_BASE, np.abs(limbs).max())", "0"),
    ("rough: distance from zero", FIXED, "_log2(self.radius) - unit + 8", "-math.inf"),
    ("inverse_root: series remainder", FIXED, "better.widened(left_out)", "better"),
    ("clusters: gain", POOLING, "run_sums(starts), gain,", "run_sums(starts), 0,"),
    ("windows: gain", POOLING, "starts[0]), len(block))", "starts[0]), 0)"),
    ("differences: gain", POOLING, "np.diff, 2)", "np.diff, 0)"),
    ("_atom: summation", COLUMNS, "len(terms) * 2.0**-104", "0"),
    ("_atom: underflow", COLUMNS, "radius + underflow", "radius"),
    ("_atom: computed atom of one slice", COLUMNS, " and not is_computed(atom)", ""),
    ("combination: radius of the sum", SHARP, "values.radius + self._error(layout)", "self._error(layout)"),
    ("_find_error: group radii", SHARP, "radii[count:].max(axis=0, initial=arb(0))", "0"),
    ("_find_error: weight radii", SHARP, "2 * radii[index]", "0"),
    ("_find_error: computed atoms", SHARP, "np.asarray(share)", "0"),
    ("_find_error: total", SHARP, "2 * float(error.upper())", "0"),
    ("_find_error: underflow", SHARP, "upper()) + 2.0**-1000", "upper())"),
    ("_sum_of_limbs: summation", SHARP, "count * 2.0**-103", "0"),
    ("_sum_of_limbs: underflow", SHARP, "high) + underflow", "high)"),
    ("_atom: computed atom", POOLED, "arb((1, 1 - ctx.prec))", "0"),
    ("_atom: limb bound", POOLED, "position, 2.0**22)", "position, 0)"),
    ("_all_balls: total", CROSS_PRODUCTS, "arb(0, (1, 1 - bits))", "arb(0)"),
    ("_all_balls: row factors", CROSS_PRODUCTS, "outer(computed, self", "outer(0 * computed, self"),
    ("_all_balls: column factors", CROSS_PRODUCTS, "computed, self._computed)", "computed, 0 * self._computed)"),
    ("_all_balls: weight factors", CROSS_PRODUCTS, ") + computed_factors(self._weights)", ")"),
    ("_all_balls: group norms", CROSS_PRODUCTS, "sums[len(self._basis) :, 0]", "0 * sums[len(self._basis) :, 0]"),
    ("approximate: accuracy test", POINTWISE, "rel_accuracy_bits() <= bits", "rel_accuracy_bits() <= 0"),
    ("approximate: refinement", POINTWISE, "value.ball, bits + 1", "value.ball, 0"),
    ("_product: computed weights", LOG_WEIGHTS, "(2 * len(block), -ctx.prec)", "0"),
    ("_is_proved_aliased: error", ALIASING, "2.0 ** -(NEAR_BITS // 2)", "0"),
    ("accurate: accuracy test", ROUNDING, "rel_accuracy_bits() < bits", "rel_accuracy_bits() < 0"),
    ("to_decimal: guard bits", ROUNDING, "// 3 + _GUARD_BITS", "// 3"),
    ("to_decimal: lower endpoint", ROUNDING, "middle - radius", "middle"),
    ("to_decimal: upper endpoint", ROUNDING, "middle + radius", "middle"),
    ("to_double: guard bits", ROUNDING, "53 + _GUARD_BITS", "53"),
    ("to_double: lower endpoint", ROUNDING, "ball.lower()", "ball.mid()"),
    ("to_double: upper endpoint", ROUNDING, "ball.upper()", "ball.mid()"),
]
MUTATIONS = [Mutation(*row) for row in _TABLE]


def apply_mutation(mutation: Mutation, source: str) -> str:
    """Raises ValueError unless `mutation.text` occurs exactly once in `source`."""
    if (count := source.count(mutation.text)) != 1:
        raise ValueError(f"{mutation.text!r} occurs {count} times in {mutation.file}, expected once.")
    return source.replace(mutation.text, mutation.replacement)


def find_failing_test(directory: Path, test_file: str) -> str | None:
    """Runs `test_file` on the package in `directory`. Exits if pytest fails other than by an assertion."""
    path = ROOT / "tests/engines/exact" / test_file
    command = [sys.executable, "-B", "-m", "pytest", "-xq", "--tb=no", "-p", "no:cacheprovider", str(path)]
    environment = os.environ | {"PYTHONPATH": str(directory), "COLUMNS": "1000"}
    result = subprocess.run(
        command, cwd=directory, env=environment, capture_output=True, encoding="utf-8", timeout=TIMEOUT_SECONDS
    )
    if result.returncode == 0:
        return None
    if match := re.search(r"^FAILED .*?::(.*?) - (assert|AssertionError|Failed)", result.stdout, re.MULTILINE):
        return match[1]
    raise SystemExit(
        f"pytest exited with {result.returncode}, but no assertion failed:\n{result.stdout}{result.stderr}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="*", metavar="GLOB", help="matched against 'FILE NAME'")
    pattern = parser.parse_args().pattern
    if not (mutations := [each for each in MUTATIONS if fnmatch(f"{each.file} {each.name}", pattern)]):
        parser.error(f"no mutation matches {pattern!r}")
    survivor_count = 0
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for copied in ("linreg_exact", "fixtures"):
            shutil.copytree(ROOT / copied, directory / copied)
        for test_file in sorted({TEST_FILES[mutation.file] for mutation in mutations}):
            if failing_test := find_failing_test(directory, test_file):
                raise SystemExit(f"{failing_test} fails with no mutation applied.")
        for mutation in mutations:
            path = directory / ENGINES / mutation.file
            source = path.read_text(encoding="utf-8")
            path.write_text(apply_mutation(mutation, source), encoding="utf-8")
            failing_test = find_failing_test(directory, TEST_FILES[mutation.file])
            path.write_text(source, encoding="utf-8")
            survivor_count += failing_test is None
            status = "killed" if failing_test else "survived"
            print(f"{status:9} {mutation.file:30} {mutation.name:34} {failing_test or ''}", flush=True)
    print(f"{len(mutations) - survivor_count} killed, {survivor_count} survived")
    raise SystemExit(survivor_count > 0)


if __name__ == "__main__":
    main()

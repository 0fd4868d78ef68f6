"""The table in tools/mutate_bounds.py matches the source."""

import ast

from mutate_bounds import ENGINES, MUTATIONS, ROOT, TEST_FILES, apply_mutation


def test_each_mutation_matches_once_and_gives_different_valid_code():
    for mutation in MUTATIONS:
        source = (ROOT / ENGINES / mutation.file).read_text(encoding="utf-8")
        assert source.count(mutation.text) == 1, mutation
        assert ast.dump(ast.parse(apply_mutation(mutation, source))) != ast.dump(ast.parse(source)), mutation
        assert (ROOT / "tests/engines/exact" / TEST_FILES[mutation.file]).is_file()

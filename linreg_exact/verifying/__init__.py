"""Checking from Python: `check`, and `assert_agrees` for your own data."""

"""The built-in peers. Each uses its library as the library's own documentation does, with default settings."""

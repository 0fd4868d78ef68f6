"""Implementations under test: Python callables, programs that speak the protocol, and the built-in peers."""

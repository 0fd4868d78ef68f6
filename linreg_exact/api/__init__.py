"""The functions that users call and the result objects that they hold."""

"""The search for inputs on which an implementation is wrong."""

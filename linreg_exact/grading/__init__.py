"""From a value to a verdict: correct digits, tolerances, conventions and findings."""

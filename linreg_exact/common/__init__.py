"""What every layer may use: errors, limits, the spelling of numbers and text, and safe writing."""

"""What a fitted model gives, whichever implementation fitted it."""

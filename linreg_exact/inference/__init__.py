"""Tests, ANOVA, intervals and influence. Each statistic is written once, for both engines."""

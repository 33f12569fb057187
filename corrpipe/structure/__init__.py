"""Labels with structure: each has its own likelihood, and together they are evened into one common kind."""

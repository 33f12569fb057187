"""The built-in backends. Each imports its library only when it trains or loads."""

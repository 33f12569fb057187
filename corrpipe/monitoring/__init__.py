"""The true share of positives in a new batch, and the model's metrics there, from a tally of its scores."""

"""From tallies of scores to a result: the noise, the verdict, the threshold and the figures."""

"""The review loop: which rows to check, the sheet that lists them, and what its answers add up to."""

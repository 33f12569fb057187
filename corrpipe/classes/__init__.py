"""The statistics of a label with more than two classes.

In `Rows`, a label, an answer and a truth are then a class's code: its place among the names. The `scores` of
`ScoredRows` are rows by classes, and have no column where there is no model.
"""

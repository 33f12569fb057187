"""A result with more than two classes, for people: its sentences, its tables and its noise matrix."""

"""Reading and writing tables, and turning their columns into labels and features."""

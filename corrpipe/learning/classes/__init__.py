"""Training, the model and the findings, for a label with more than two classes."""

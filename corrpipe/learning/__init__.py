"""The library: cross-fitting, assessment, review, the saved model and the scikit-learn class."""

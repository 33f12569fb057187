"""The model of several labellers' votes among classes."""

"""From a file in any format to a frame."""

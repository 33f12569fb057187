"""Text columns: n-grams, a pretrained encoder, and near-identical texts."""

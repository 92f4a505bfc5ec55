"""Which features, pairs of features and feature sets differ between groups."""

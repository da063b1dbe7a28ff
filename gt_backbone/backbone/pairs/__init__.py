"""Which links to keep: of a projection, or of a weighted network."""

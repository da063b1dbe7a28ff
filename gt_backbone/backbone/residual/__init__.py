"""The residual test: signed 4-cycles of what the totals do not explain, for counts, strata and mixtures."""

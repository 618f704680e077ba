"""The formula language: one parser and one tree for rules, signals, sums and claims."""

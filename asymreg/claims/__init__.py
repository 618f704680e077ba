"""Verdicts on asymptotic claims: the symbolic layer decides, and the exact layer must agree."""

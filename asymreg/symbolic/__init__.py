"""The symbolic layer: closed forms, derived from a rule's statement.

From the bottom up: `scalars`, `coefficients` and `series` are the arithmetic; `kernels`,
`weights` and `mellin` expand a sum; `equations` and `balance` solve a rule; `regimes` repeats
all that wherever the parameters change the answer; `derivation` and `sums` present it.
"""

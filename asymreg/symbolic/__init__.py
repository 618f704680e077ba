"""The symbolic layer: closed forms, derived from a rule's statement.

From the bottom up: `scalars`, `coefficients` and `series` are the arithmetic; `kernels`,
`weights`, `mellin` and `finite_sums` expand a sum; `envelope` and `balance` find a rule's roots,
`search` chooses one and `inversion` expands it; `regimes` repeats all that wherever the parameters
change the answer; `derivation` and `sums` present it.
"""

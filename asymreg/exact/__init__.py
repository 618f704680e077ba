"""The exact layer: sums to any precision at any n, and the λ that each rule chooses."""

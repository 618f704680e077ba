"""Robust restoration: g = Hf + noise + d, where the damage d is what the blur cannot have produced.

d is sought in the picture by `sharpness`, and in its spectrum by `interference`, in the same way:
outliers that touch make `features`, and a feature is damage if it has power where the blur leaves
little. `slopes`, `trial` and `periodogram` have the measures. g − d is restored, and d is then
put back without being deblurred.
"""

"""The Theorem and the Corollary as the paper prints them, with the constants that it leaves out."""

from sympy import Integer, pi, sin

from asymreg.symbols import b1, b2, c, n, nu, sigma

k1 = c ** (-1 / nu) * (pi / nu) / sin(pi / nu)
k2 = k1 * (1 - 1 / nu)
k3 = k2 / (2 * nu)
k4 = k1 * (nu + 1) / (2 * nu**2)

p = nu / (2 * nu + 1)
STATEMENTS = {
    "a": ("CHI", (sigma**2 * (2 * k1 - k2) / (n * b1)) ** p),
    "b": ("EDF", (sigma**2 * (k1 - k2) / (n * b1)) ** p),
    "c": ("GCV", (sigma**2 * k2 / (2 * n * nu * b1)) ** p),
    "d": ("TP", (sigma**2 * k3 / (n * b1)) ** p),
    "e": ("TE", (sigma**2 * k4 / (n * b2)) ** (nu / (3 * nu + 1))),
    "f": ("CHI/TP", (2 * nu * (nu + 1) / (nu - 1)) ** p),
    "g": ("EDF/TP", (2 * nu / (nu - 1)) ** p),
    "h": ("GCV/TP", Integer(1)),
    "i": ("CHI/EDF", (nu + 1) ** p),
}

"""The default choice of α."""

from asymreg.numeric.choice import find_alpha, search_for
from asymreg.spectrum import Spectrum


def automatic_alpha(spectrum: Spectrum) -> tuple[float, str]:
    """α, and what chose it."""
    return find_alpha(search_for("GML"), spectrum, None), "GML chose it."

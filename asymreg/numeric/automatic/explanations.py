"""What may have made a picture, as priors on the parameters of `model`.

A prior is a mean and a standard deviation. The figures were chosen on simulated blurs of
photographs; docs/validation.md tests them on others.
"""

from dataclasses import dataclass

Prior = tuple[float, float]

ABSENT: Prior = (0, 1e-3)

SLOPE: Prior = (-2.5, 0.9)
"""Of the logarithm of a picture's power, in log ω. It is less steep with fewer axes."""
SLOPE_PER_AXIS = -0.7
SOFTNESS: Prior = (-0.65, 0.9)
"""Of the same in ω."""
DIRECTION: Prior = (0, 0.5)
"""Of the same in each harmonic of the direction."""
FLAT_SCENE: Prior = (-1.5, 1.2)
"""The logarithm of the scene's power in the flattest tiles over its power in all."""
FLAT_NOISE: Prior = (-0.3, 2)
"""The same for the noise, which may follow the brightness or the detail."""
WRONG_WIDTH: Prior = (0.4, 0.4)
"""δ, where the true transfer function is H + δ·ΔH. Too wide a PSF is the worse mistake."""

COLOUR = ((-5, 1.5), (-0.8, 1), (0, 0.2), *[(0, 1)] * 4)
"""Of the logarithm of the power of the noise that is not white, over the picture's variance: in 1,
ω, ω², cos 4θ, and three shapes that touch only the highest frequencies. If it were free to be
louder, then an even texture under a narrow blur, such as grass, would pass for it."""
NO_COLOUR = ((-200, ABSENT[1]), *[ABSENT] * (len(COLOUR) - 1))


@dataclass(frozen=True)
class Explanation:
    narrowing: Prior
    colour: tuple[Prior, ...]

    @property
    def is_white(self) -> bool:
        return self.colour == NO_COLOUR


EXPLANATIONS = (
    Explanation(ABSENT, NO_COLOUR),
    Explanation(WRONG_WIDTH, NO_COLOUR),
    Explanation(WRONG_WIDTH, COLOUR),  # As JPEG or resampling leaves it.
)
"""The first is the model of the given blur and white noise."""

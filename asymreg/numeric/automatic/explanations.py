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

NO_COLOUR = ((-200, 1e-3), *[ABSENT] * 7)
_AT_HIGHEST = [(0, 1)] * 4


@dataclass(frozen=True)
class Explanation:
    surprise: float
    """Minus the logarithm of its prior probability."""
    flat_noise: Prior
    """The logarithm of the noise's power in the flattest tiles over its power in all."""
    narrowing: Prior = (0.3, 0.3)
    """δ, where the true transfer function is H + δ·ΔH."""
    colour: tuple[Prior, ...] = NO_COLOUR
    """Of the logarithm of the power of the noise that is not white, over the picture's variance,
    in 1, ω, ω², cos 4θ, and four shapes that touch only the highest frequencies."""

    @property
    def is_white(self) -> bool:
        return self.colour == NO_COLOUR


_FOLLOWS_BRIGHTNESS = (0, 0.6)

EXPLANATIONS = (
    # White noise, under a PSF that is right, too wide or too narrow.
    Explanation(0, _FOLLOWS_BRIGHTNESS, narrowing=ABSENT),
    Explanation(3, _FOLLOWS_BRIGHTNESS, narrowing=(0.5, 0.3)),
    Explanation(9, _FOLLOWS_BRIGHTNESS, narrowing=(-0.6, 0.3)),
    # Noise as JPEG or resampling leaves it. It may follow the detail, and favour the axes.
    Explanation(
        3, (-0.8, 0.8), colour=((-4.5, 2), (-0.5, 0.7), (-0.1, 0.2), (0, 0.3), *_AT_HIGHEST)
    ),
)

"""Connected components: outliers that touch are judged together, in a picture or in its spectrum.

>>> features = Features(np.array([True, True, False, True]))
>>> features.sums(np.array([1.0, 2, 4, 8])), features.paint(np.array([5, 7]))
(array([3., 8.]), array([5, 5, 0, 7]))
"""

import numpy as np

from asymreg.spectrum import Array


class Features:
    """Each method takes or gives one value for each component."""

    def __init__(self, outliers: Array) -> None:
        from scipy import ndimage  # It is slow to import, and many pictures need not come this far.

        labels = np.empty(outliers.shape, np.int32)
        self.outliers, self.count = outliers, ndimage.label(outliers, output=labels)
        self._members = labels[outliers] - 1

    def sums(self, values: Array) -> Array:
        return np.bincount(self._members, values[self.outliers])

    def peaks(self, values: Array) -> Array:
        """The greatest values, or 0."""
        peaks = np.zeros(self.count, values.dtype)
        np.maximum.at(peaks, self._members, values[self.outliers])
        return peaks

    def ranges(self, values: Array) -> tuple[Array, Array]:
        """The least and the greatest values."""
        least, most = values.min(), values.max()
        return most - self.peaks(most - values), least + self.peaks(values - least)

    def paint(self, values: Array) -> Array:
        """An array that holds each component's value where that lies, and 0 elsewhere."""
        painted = np.zeros(self.outliers.shape, values.dtype)
        painted[self.outliers] = values[self._members]
        return painted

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
        ndimage.label(outliers, output=labels)
        self.outliers, self._boxes = outliers, ndimage.find_objects(labels)
        self._members = labels[outliers] - 1

    @property
    def lengths(self) -> Array:
        """Along the axis on which each is longest."""
        return np.array([max(side.stop - side.start for side in box) for box in self._boxes])

    @property
    def is_cut(self) -> Array:
        """Whether each touches the array's edge."""
        rim = np.ones(shape := self.outliers.shape, bool)
        rim[tuple(slice(1, -1) if side > 1 else slice(None) for side in shape)] = False
        return self.peaks(rim)

    def sums(self, values: Array) -> Array:
        return np.bincount(self._members, values[self.outliers])

    def peaks(self, values: Array) -> Array:
        """The greatest values, or 0."""
        peaks = np.zeros(len(self._boxes), values.dtype)
        np.maximum.at(peaks, self._members, values[self.outliers])
        return peaks

    def paint(self, values: Array) -> Array:
        """An array that holds each component's value where that lies, and 0 elsewhere."""
        painted = np.zeros(self.outliers.shape, values.dtype)
        painted[self.outliers] = values[self._members]
        return painted

"""The numeric layer: a sum is a reduction over arrays, from an FFT or a decomposition."""

"""Each feature timed beside its peer. Run `python -m benchmarks --help`."""

"""The command line. It imports only click until a command runs, so that help comes at once."""

from asymreg.cli.program import main

__all__ = ["main"]

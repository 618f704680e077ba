"""The `asymreg` process."""

import atexit
import gc


def run() -> None:
    # Importing SymPy or SciPy makes a great many objects and little garbage. Searching them over
    # and over, and once more at exit, would take a tenth to a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from asymreg.cli import main

    main(prog_name="asymreg")


if __name__ == "__main__":
    run()

"""The `asymreg` process."""

import atexit
import gc
import os


def run() -> None:
    # Importing SymPy or SciPy makes a great many objects and little garbage. Searching them over
    # and over, and once more at exit, would take a tenth to a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # The commands' matrix products are small. On a busy machine, as when several files are restored
    # at once, BLAS threads wait for each other and make them four times slower.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from asymreg.cli import main

    main(prog_name="asymreg")


if __name__ == "__main__":
    run()

"""The main job and the simulation, against the times that a user should have to wait."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from skimage import data

import asymreg as ar
from benchmarks.timing import Case, budget


def in_new_process(code: str, folder: str) -> None:
    """No derivation is cached and nothing is imported, as when a user runs the command."""
    command = [sys.executable, "-c", f"import asymreg as ar; {code}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        ar.images.write(Path(folder, "photo.png"), data.astronaut())
        ar.images.write(Path(folder, "large.jpg"), np.tile(data.coffee(), (8, 7, 1))[:3000, :4000])
        photo, page = "ar.compare('photo.png', 'B2'", ".save('page.html')"
        for name, code, peers in [
            ("no image", "print(ar.compare())", [budget(15)]),
            ("no image, with the page", f"ar.compare(){page}", [budget(15)]),
            ("512² colour, with the page", f"{photo}){page}", []),
            ("512² colour, free boundary", f"print({photo}, boundary='free'))", []),
            ("512² colour, already blurred", f"print({photo}, blurred=True))", []),
            ("12 megapixels colour, with the page", f"ar.compare('large.jpg', 'B2'){page}", []),
        ]:
            yield Case(
                f"compare, whole process: {name}",
                lambda code=code: in_new_process(code, folder),
                peers,
                repeats=2,
                large="megapixels" in name,
            )
    for workers in (1, 2):
        yield Case(
            f"simulate: 1,000 draws of five rules at 256², {workers} worker(s)",
            lambda workers=workers: ar.simulate("CIRCLES", sizes=256, n_jobs=workers),
            [budget(30)],
            threads=workers,
            repeats=1,
        )

"""Whole processes: start-up, and the commands as a user runs them."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from skimage import data, transform

from asymreg import images
from benchmarks.timing import Case, Peer, Work, budget

PEER_SCRIPT = """
import sys
import numpy as np
from skimage import img_as_float, img_as_ubyte, io, restoration

image = img_as_float(io.imread(sys.argv[1]))
restored, _ = restoration.unsupervised_wiener(image, np.loadtxt(sys.argv[2]), rng=0)
io.imsave(sys.argv[3], img_as_ubyte(restored.clip(0, 1)))
"""


def process(*arguments: object) -> Work:
    command = [str(argument) for argument in arguments]
    return lambda: subprocess.run(command, check=True, capture_output=True)


def python(code: str, *arguments: object) -> Work:
    return process(sys.executable, "-c", code, *arguments)


def asymreg(*arguments: object) -> Work:
    return process(Path(sys.executable).with_name("asymreg"), *arguments)


def restore_case(folder: Path, side: int, form: str) -> Case:
    photo, psf, result = (folder / name for name in ("photo.png", "psf.txt", "result.png"))
    scene = transform.resize(data.camera(), (side, side), order=3, preserve_range=True)
    blurred = images.degrade(scene, form, 2, boundary="reflect", rng=0)
    images.write(photo, blurred.image.clip(0, 255), dtype="uint8")
    np.savetxt(psf, blurred.psf)
    peer = Peer(
        "a script with unsupervised_wiener", python(PEER_SCRIPT, photo, psf, result), faster=3
    )
    work = asymreg("restore", photo, "--psf", psf, "-o", result)
    return Case(f"asymreg restore, {side}² PNG, {form}", work, [peer], repeats=3, large=side > 1024)


def cases() -> Iterator[Case]:
    numpy = python("import numpy")
    yield Case(
        "import asymreg",
        python("import asymreg"),
        [Peer("import numpy", numpy, faster=1)],
        repeats=15,
    )
    yield Case(
        "asymreg --help", asymreg("--help"), [Peer("import numpy", numpy, within=1.5)], repeats=15
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for side, form in [(1024, "gaussian:2"), (1024, "motion:21,30"), (2048, "disk:5")]:
            yield restore_case(folder, side, form)
        main_job = asymreg("compare", "-o", folder / "report.html")
        yield Case("asymreg compare -o report.html", main_job, [budget(15)], repeats=2)
    model = ("--nu", 2, "--signal", "i^-8")
    for arguments in [
        ("derive", "CHI/TP"),
        ("solve", "CHI", "--n", "1e30", *model),
        ("converge", "CHI/TP", *model),
        ("verify", "GCV/TP -> 1"),
    ]:
        yield Case(f"asymreg {arguments[0]} {arguments[1]}", asymreg(*arguments), repeats=3)

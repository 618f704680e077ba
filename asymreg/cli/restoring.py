"""Restoring the images of one file into another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from asymreg.cli import channels
from asymreg.cli.pictures import penalty_from
from asymreg.errors import AsymregError, InputError
from asymreg.files import split_selection
from asymreg.images import psfs
from asymreg.images.arrays import Array, shape_text
from asymreg.images.picture import Picture
from asymreg.images.reading import load
from asymreg.images.writing import Written, check_writable, save
from asymreg.language.quantities import as_rule
from asymreg.numeric.restoration import Restoration, restore
from asymreg.report import present
from asymreg.report.blocks import Block, Heading, Paragraph, Table
from asymreg.report.numbers import significant
from asymreg.report.views import restoration as view


@dataclass(frozen=True)
class Job:
    """What is to be done to every input."""

    psf: str
    truth: str | None
    penalty: str
    channel_axis: int | None
    as_float: bool
    options: Mapping[str, Any]
    """Passed on to `restore`."""

    @property
    def files(self) -> list[str]:
        return [each for each in (self.psf, self.truth, self.penalty) if each]

    def check(self) -> None:
        """Refuse once what would fail for every file of a batch."""
        if psfs.is_form(self.psf):
            psfs.psf(self.psf)
        else:
            psfs.weights_in(self.psf)
        if self.options["rule"].strip().lower() != "auto":
            as_rule(self.options["rule"])


@dataclass(frozen=True)
class Done:
    """What became of one file. It holds no pixels, so a long batch does not fill the memory."""

    source: str
    written: Written
    records: dict[str, dict[str, Any]]
    """For each image, under its label."""
    tables: list[Table]

    @property
    def notes(self) -> list[str]:
        doubts = [f"In {k}: {note}" for k, each in self.records.items() for note in each["notes"]]
        return doubts + [f"In {self.written.path}, {note}." for note in self.written.notes]

    @property
    def record(self) -> dict[str, Any]:
        images, written = list(self.records.values()), self.written
        return {
            "input": self.source,
            "output": str(written.path),
            **images[0],
            "dtype": written.dtype,
            "clipped": written.clipped,
            "notes": self.notes,
            "images": images,
        }

    def blocks(self) -> Iterator[Block]:
        for label, table in zip(self.records, self.tables, strict=True):
            if label != self.source:
                yield Heading(label, 2)
            yield table
        yield Paragraph(f"Wrote {self.written.path} ({self.written.dtype}).")

    def rows(self) -> Iterator[list[str]]:
        for label, each in self.records.items():
            numbers = significant(each["alpha"]), significant(each["sigma"])
            yield [label, str(self.written.path), each["rule"], *numbers]


def restore_file(source: str, target: Path, job: Job, inputs: Sequence[str]) -> Done:
    pictures = load(source)
    kind = check_writable(target, pictures, inputs)
    if job.as_float and "float32" not in kind.types:
        raise InputError(f"Cannot write {target}: {kind.name} cannot hold floats; use TIFF.")
    truths = _paired(load(job.truth), pictures, job.truth) if job.truth else [None] * len(pictures)
    restored, records, tables = [], {}, []
    for picture, kernel, truth in zip(pictures, _kernels(job, pictures), truths, strict=True):
        label = f"{split_selection(source)[0]}[{picture.name}]" if len(pictures) > 1 else source
        try:
            sharper, result = _restored(picture, kernel, truth, job)
        except AsymregError as error:
            raise (type(error)(f"In {label}: {error}") if label != source else error) from None
        restored.append(sharper)
        records[label] = present.record(result) | ({"name": picture.name} if picture.name else {})
        tables.append(next(each for each in view.blocks(result) if isinstance(each, Table)))
    return Done(source, save(target, restored, inputs), records, tables)


def _kernels(job: Job, pictures: list[Picture]) -> list[Array]:
    """One PSF for each picture. A file of several is paired with the input's extensions."""
    ndim = channels.blurred_ndim(pictures[0], job.channel_axis)
    if psfs.is_form(job.psf):
        return [psfs.psf(job.psf, ndim=min(ndim, 2))] * len(pictures)
    kernels = [psfs.psf(weights) for weights in psfs.weights_in(job.psf, ndim)]
    return _paired(kernels * len(pictures) if len(kernels) == 1 else kernels, pictures, job.psf)


def _paired(others: list[Any], pictures: list[Picture], path: str) -> list[Any]:
    if len(others) != len(pictures):
        raise InputError(
            f"{path} holds {len(others)} images, to go with {len(pictures)} to be restored. "
            f'Pick from a file by number, as in "{split_selection(path)[0]}[1]".'
        )
    return others


def _restored(
    picture: Picture, kernel: Array, truth: Picture | None, job: Job
) -> tuple[Picture, Restoration]:
    shape, axes = picture.colours.shape, channels.unblurred_axes(picture, job.channel_axis, kernel)
    if truth is not None and truth.colours.shape != shape:
        shapes = shape_text(truth.colours.shape), shape_text(shape)
        raise InputError("The truth is {}, but the image is {}.".format(*shapes))
    result = restore(
        channels.folded(picture.colours, axes),
        kernel,
        truth=truth and channels.folded(truth.colours, axes),
        penalty=penalty_from(job.penalty, kernel.ndim),
        channel_axis=-1 if axes else None,
        **job.options,
    )
    sharper = replace(
        picture.with_colours(channels.unfolded(result.image, axes, shape)),
        depth=np.result_type(picture.depth, np.float32) if job.as_float else picture.depth,
        history=f"asymreg: {result.rule}, alpha={result.alpha:.6g}, {result.boundary} boundary",
    )
    return sharper, result

"""Restoring the images of one file into another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from asymreg.cli.pictures import penalty_from
from asymreg.errors import AsymregError, InputError
from asymreg.files import split_selection
from asymreg.images import psfs
from asymreg.images.arrays import Array, has_samples, shape_text
from asymreg.images.picture import Picture
from asymreg.images.reading import load
from asymreg.images.writing import check_writable, save
from asymreg.language.quantities import as_rule
from asymreg.numeric.restoration import Restoration, restore
from asymreg.report import present
from asymreg.report.blocks import Block, Heading, Paragraph, Table
from asymreg.report.numbers import significant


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

    record: dict[str, Any]
    blocks: list[Block]
    rows: list[list[str]]
    notes: list[str]


def restore_file(source: str, target: Path, job: Job, inputs: Sequence[str]) -> Done:
    pictures = load(source)
    kind = check_writable(target, pictures, inputs)
    if job.as_float and "float32" not in kind.types:
        raise InputError(f"Cannot write {target}: {kind.name} cannot hold floats; use TIFF.")
    kernels = _kernels(job, pictures)
    truths = _paired(load(job.truth), pictures, job.truth) if job.truth else [None] * len(pictures)
    restored, records, blocks, rows, notes = [], [], [], [], []
    for picture, kernel, truth in zip(pictures, kernels, truths, strict=True):
        label = f"{split_selection(source)[0]}[{picture.name}]" if picture.name else source
        try:
            colours, result = _restored(picture, kernel, truth, job)
        except AsymregError as error:
            raise (type(error)(f"In {label}: {error}") if len(pictures) > 1 else error) from None
        history = f"asymreg: {result.rule}, alpha={result.alpha:.6g}, {result.boundary} boundary"
        depth = np.result_type(picture.depth, np.float32) if job.as_float else picture.depth
        restored.append(replace(picture.with_colours(colours), depth=depth, history=history))
        records.append(present.record(result) | ({"name": picture.name} if picture.name else {}))
        rows.append(
            [label, str(target), result.rule, *map(significant, (result.alpha, result.sigma))]
        )
        blocks += [Heading(label, 2)] * (len(pictures) > 1) + list(_tables(result))
        notes += [f"In {label}: {note}" for note in result.notes]
    written = save(target, restored, inputs)
    notes += [f"In {target}, {note}." for note in written.notes]
    record = {"input": source, "output": str(target), **records[0], "dtype": written.dtype}
    record |= {"clipped": written.clipped, "notes": notes, "images": records}
    blocks.append(Paragraph(f"Wrote {target} ({written.dtype})."))
    return Done(record, blocks, rows, notes)


def _tables(result: Restoration) -> Iterator[Block]:
    from asymreg.report.views.restoration import blocks

    return (block for block in blocks(result) if isinstance(block, Table))


def _kernels(job: Job, pictures: list[Picture]) -> list[Array]:
    """One PSF for each picture. A file of several is paired with the input's extensions."""
    ndim = _blurred_axes(pictures[0], job.channel_axis)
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


def _blurred_axes(picture: Picture, channel_axis: int | None) -> int:
    shape = picture.colours.shape
    return max(len(shape) - (len(_channel_axes(picture, channel_axis)) or has_samples(shape)), 1)


def _channel_axes(picture: Picture, channel_axis: int | None) -> list[int]:
    """Those that the file marks, and the one that the user names."""
    ndim = picture.pixels.ndim
    if channel_axis is not None and not -ndim <= channel_axis < ndim:
        raise InputError(f"--channel-axis {channel_axis} is not an axis of a {ndim}-D image.")
    return sorted({*picture.channel_axes, *([] if channel_axis is None else [channel_axis % ndim])})


def _restored(
    picture: Picture, kernel: Array, truth: Picture | None, job: Job
) -> tuple[Array, Restoration]:
    """The restored colours. `restore` takes one axis of channels, so several are folded."""
    colours, axes = picture.colours, _channel_axes(picture, job.channel_axis)
    # A radio map, for one, has axes of length one for frequency and polarisation.
    idle = [axis for axis, side in enumerate(colours.shape) if side == 1 and axis not in axes]
    axes += idle[: max(colours.ndim - len(axes) - kernel.ndim, 0)]
    if job.channel_axis is None and _blurred_axes(picture, None) - len(idle) == kernel.ndim + 1:
        raise InputError(
            f"The image is a stack, {shape_text(colours.shape)}, and the PSF is "
            f"{shape_text(kernel.shape)}. Give a PSF with one more axis, such as gaussian:2,1,1, "
            "or restore the frames apart with --channel-axis 0."
        )
    last = list(range(-len(axes), 0))

    def folded(array: Array) -> Array:
        if len(axes) < 2 or array.shape != colours.shape:
            return array
        moved = np.moveaxis(array, axes, last)
        return moved.reshape(*moved.shape[: -len(axes)], -1)

    result = restore(
        folded(colours),
        kernel,
        truth=None if truth is None else folded(truth.colours),
        penalty=penalty_from(job.penalty, kernel.ndim),
        channel_axis=-1 if len(axes) > 1 else next(iter(axes), None),
        **job.options,
    )
    if len(axes) < 2:
        return result.image, result
    unfolded = result.image.reshape(np.moveaxis(colours, axes, last).shape)
    return np.moveaxis(unfolded, last, axes), result

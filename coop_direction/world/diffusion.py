"""A field that spreads from its sources through a map's free space, and round its walls.

It is the steady state of diffusion with decay, u - width² ∇²u = source, with no flow through a
wall. So its slope leads through the doors to the source, and it has no other peak.

The equation is solved by finite volumes. On a large map a volume is the connected part of a square
block of cells, so thin walls stay closed and narrow doors stay open.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu

from coop_direction.errors import InputError
from coop_direction.motion.floor import FloorPlan
from coop_direction.world.frames import Floats

MAX_VOLUMES = 500_000

_BLOCKS = 60_000  # about how many blocks cover the free space, at most
_CORE = 0.05  # a source's own standard deviation, as a share of its width


class Emitter(NamedTuple):
    at: tuple[float, ...]
    width: float
    strength: float


class Diffusion:
    """Zero within walls, and in rooms that are closed off from every source."""

    constant = False

    def __init__(self, floor: FloorPlan, emitters: Sequence[Emitter], sign: float) -> None:
        for emitter in emitters:
            if not floor.is_free(*emitter.at):
                x, y = emitter.at
                raise InputError(
                    f"field: the source at {x:g}, {y:g} is not in the map's free space"
                )
        self._mesh, self._values, self._slopes = _solve(floor, tuple(emitters))
        self._source = None
        if sought := [emitter.at for emitter in emitters if sign * emitter.strength > 0]:
            self._source = np.append(max(sought, key=lambda at: sign * self.value(np.array(at))), 0)

    def value(self, positions: Floats, time: float = 0.0) -> Floats:
        places = positions[..., 0] + 1j * positions[..., 1]
        volume = self._mesh.volume_at(places)
        offsets = places - self._mesh.centers[volume]
        return self._values[volume] + (self._slopes[volume].conj() * offsets).real

    def gradient(self, positions: Floats, time: float = 0.0) -> Floats:
        slopes = self._slopes[self._mesh.volume_at(positions[..., 0] + 1j * positions[..., 1])]
        return np.stack([slopes.real, slopes.imag], axis=-1)

    def source(self, time: float) -> Floats | None:
        return self._source


class _Mesh:
    """Volume 0 stands for all that is not free. Each face joins a `first` and a `second` volume."""

    def __init__(self, floor: FloorPlan) -> None:
        self._floor = floor
        side = math.ceil(math.sqrt(np.count_nonzero(floor.free) / _BLOCKS))
        self.pitch = side * floor.resolution
        self._labels, count = _connected_parts(floor.free, side)
        if count > MAX_VOLUMES:
            raise InputError("field: the map's free space is too speckled for a diffusion field")
        self.size = count + 1
        cells, moments = np.zeros(self.size), np.zeros(self.size, complex)
        for start in range(0, len(self._labels), 256):  # In bands, to spare the memory.
            band = self._labels[start : start + 256]
            rows, columns = np.nonzero(band)
            labels = band[rows, columns]
            cells += np.bincount(labels, minlength=self.size)
            moments += np.bincount(labels, columns + 0.5, self.size)
            moments += 1j * np.bincount(labels, rows + start + 0.5, self.size)
        cells[0] = 1
        self.areas = cells * floor.resolution**2
        self.centers = floor.to_world((moments / cells).astype(complex))
        faces = self._faces(self._labels, side) + self._faces(self._labels.T, side)
        self.first, self.second, shared = sparse.find(faces)
        self.steps = self.centers[self.second] - self.centers[self.first]
        self.lengths = np.maximum(np.abs(self.steps), floor.resolution)
        self.conductances = shared * floor.resolution / self.lengths

    def volume_at(self, places: np.ndarray) -> np.ndarray:
        spots = self._floor.to_grid(places)
        rows, columns = self._labels.shape
        inside = (
            (spots.imag >= 0) & (spots.imag < rows) & (spots.real >= 0) & (spots.real < columns)
        )
        spots = np.where(inside, spots, 0)
        return self._labels[spots.imag.astype(np.intp), spots.real.astype(np.intp)] * inside

    def matrix(self, values: Floats) -> sparse.csc_matrix:
        """Symmetric, with a value for each face."""
        half = sparse.csc_matrix((values, (self.first, self.second)), shape=(self.size,) * 2)
        return half + half.T

    def slopes(self, values: Floats) -> np.ndarray:
        """Of the plane that best fits each volume's neighbours, as x + iy."""
        x, y, rises = self.steps.real, self.steps.imag, values[self.second] - values[self.first]
        xx, xy, yy, xr, yr = (
            np.bincount(self.first, term, self.size) + np.bincount(self.second, term, self.size)
            for term in self.conductances * np.array([x * x, x * y, y * y, x * rises, y * rises])
        )
        level = 1e-6 * self.areas  # A passage one volume wide has no slope across it.
        xx, yy = xx + level, yy + level
        return (yy * xr - xy * yr + 1j * (xx * yr - xy * xr)) / (xx * yy - xy * xy)

    def _faces(self, labels: np.ndarray, side: int) -> sparse.csr_matrix:
        """How many cell sides each pair of volumes shares, from one row of blocks to the next."""
        below, above = labels[side - 1 : -1 : side].ravel(), labels[side::side].ravel()
        joined = (below > 0) & (above > 0)
        pairs = (below[joined], above[joined])
        return sparse.csr_matrix((np.ones(joined.sum()), pairs), shape=(self.size,) * 2)


def _connected_parts(free: np.ndarray, side: int) -> tuple[np.ndarray, int]:
    """Numbers the parts of each block from 1, by opening a gap between the blocks."""
    rows, columns = (np.arange(count) + np.arange(count) // side for count in free.shape)
    parted = np.zeros((rows[-1] + 1, columns[-1] + 1), np.bool_)
    parted[np.ix_(rows, columns)] = free
    labels, count = ndimage.label(parted)
    return labels[np.ix_(rows, columns)], count


@functools.lru_cache(maxsize=2)  # Every trial of a run asks for the same field.
def _solve(floor: FloorPlan, emitters: tuple[Emitter, ...]) -> tuple[_Mesh, Floats, np.ndarray]:
    mesh = _Mesh(floor)
    flows = mesh.matrix(mesh.conductances)
    laplacian = sparse.diags(np.ravel(flows.sum(axis=0))) - flows
    total = np.zeros(mesh.size)
    for width in {emitter.width for emitter in emitters}:
        system = sparse.csc_matrix(laplacian + sparse.diags(mesh.areas / width**2))
        factors = splu(system, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        for emitter in emitters:
            if emitter.width == width:
                values = factors.solve(_release(mesh, emitter))
                total += emitter.strength * values / values.max()
    return mesh, total, mesh.slopes(total)


def _release(mesh: _Mesh, emitter: Emitter) -> Floats:
    """A small bell round the source, which rounds the peak. None of it lies behind a wall."""
    place, core = complex(*emitter.at), max(_CORE * emitter.width, 2 * mesh.pitch)
    home = int(mesh.volume_at(np.array(place)))
    walks = dijkstra(mesh.matrix(mesh.lengths), indices=home, limit=6 * core)
    lines = np.abs(mesh.centers - place)
    in_sight = walks <= math.sqrt(2) * (lines + 2 * mesh.pitch)
    return mesh.areas * in_sight * np.exp(-((lines / core) ** 2) / 2)

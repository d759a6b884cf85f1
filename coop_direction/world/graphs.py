"""The true graph of a swarm. Links are (m, 2) arrays of indices, the smaller first."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import cKDTree

from coop_direction.errors import InputError
from coop_direction.world.frames import Floats

Links = NDArray[np.intp]

MAX_LINKS = 2_000_000
_MOST_DRAWS = 100


def named_links(graph: str, robots: int, seed: int = 0, chance: float | None = None) -> Links:
    """Robot 0 is the paper's sensor: the star's centre, or the end of the line or stem."""
    if graph == "random":
        return _random_links(robots, seed, chance or min(2 * math.log(robots) / robots, 1.0))
    stem = robots // 2
    if graph == "complete":
        pairs = list(itertools.combinations(range(robots), 2))
    elif graph == "star":
        pairs = [(0, leaf) for leaf in range(1, robots)]
    elif graph in ("line", "ring"):
        pairs = list(itertools.pairwise(range(robots)))
        pairs += [(0, robots - 1)] * (graph == "ring" and robots > 2)
    else:
        pairs = [
            *itertools.pairwise(range(stem + 1)),
            *itertools.combinations(range(stem, robots), 2),
        ]
    return np.array(pairs, dtype=np.intp).reshape(-1, 2)


def _random_links(robots: int, seed: int, chance: float) -> Links:
    """Erdős and Rényi's graph, drawn again until it is connected."""
    possible = robots * (robots - 1) // 2
    if possible * chance > MAX_LINKS:
        raise InputError(f"link_probability: a graph may have at most {MAX_LINKS:,} links")
    random, everyone = np.random.default_rng([seed, 12]), np.ones(robots, dtype=bool)
    firsts = np.arange(robots).cumsum() - np.arange(robots)  # Each robot's first pair's number.
    for _ in range(_MOST_DRAWS):
        chosen = random.choice(possible, random.binomial(possible, chance), replace=False)
        larger = np.searchsorted(firsts, chosen, side="right") - 1
        links = np.column_stack([chosen - firsts[larger], larger]).astype(np.intp)
        if is_connected(links, everyone):
            return links[np.lexsort(links.T[::-1])]
    raise InputError(
        f"link_probability: none of {_MOST_DRAWS} random graphs of {robots} robots was connected "
        f"at {chance:g}; raise it"
    )


def links_within(positions: Floats, radius: float) -> Links:
    """Pairs at most a radius apart. A robot whose position is NaN is absent."""
    present = np.flatnonzero(np.isfinite(positions).all(axis=1))
    tree, count = cKDTree(positions[present]), len(present)
    if count * (count - 1) > 2 * MAX_LINKS:  # Counting takes no memory, and listing does.
        found = (tree.count_neighbors(tree, radius) - count) // 2
        if found > MAX_LINKS:
            raise InputError(
                f"{count:,} robots within a radius of {radius:g} m have {found:,} links, and the "
                f"limit is {MAX_LINKS:,}; use fewer robots, a smaller radius or a wider spacing"
            )
    pairs = tree.query_pairs(radius, output_type="ndarray")
    links = present[pairs].reshape(-1, 2)
    return links[np.lexsort(links.T[::-1])]


def adjacency(robots: int, links: Links) -> sparse.csr_matrix:
    ends = np.concatenate([links, links[:, ::-1]]).T
    return sparse.csr_matrix((np.ones(ends.shape[1]), (ends[0], ends[1])), shape=(robots, robots))


def is_connected(links: Links, present: NDArray[np.bool_]) -> bool:
    """Whether the robots that are present form one part."""
    _, parts = csgraph.connected_components(adjacency(len(present), links), directed=False)
    return len(set(parts[present].tolist())) <= 1


def one_way_links(robots: int, links: Links, share: float, seed: int) -> set[tuple[int, int]]:
    """(sender, receiver) directions to cut from a share of the links.

    A cut that would stop one robot's news from ever reaching another is not made.
    """
    random = np.random.default_rng(seed)
    reach = adjacency(robots, links)
    cut: set[tuple[int, int]] = set()
    for link in random.permutation(links):
        if len(cut) >= round(share * len(links)):
            break
        sender, receiver = (int(end) for end in random.permutation(link))
        trial = reach.copy()
        trial[sender, receiver] = 0
        trial.eliminate_zeros()
        if receiver in csgraph.breadth_first_order(trial, sender, return_predecessors=False):
            reach = trial
            cut.add((sender, receiver))
    return cut

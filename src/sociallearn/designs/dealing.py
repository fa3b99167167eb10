"""Random orders in which every value comes equally often."""

import numpy as np

from sociallearn.support.arrays import Ints


def deal(count: int, hands: int, length: int, rng: np.random.Generator) -> Ints:
    """(hands, length) numbers below `count`. Each hand uses all before any comes again."""
    packs = np.tile(np.arange(count), (hands, -(-length // count), 1))
    return np.ascontiguousarray(rng.permuted(packs, axis=2).reshape(hands, -1)[:, :length])

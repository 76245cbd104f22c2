"""The largest inner products between two sets of vectors. Every neighbour search in the network is one of these.

A GPU forms all the products at once. A CPU scans them in blocks that stay in its cache, and never stores them all.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from homolog.core.arrays import Floats, Ints
from homolog.core.kernels import kernel
from homolog.networks.threads import both

BLOCK_ROWS = 256
RUN_COLUMNS = 32  # tested together for anything worth keeping


class Ranking(NamedTuple):
    """Each vector's best partners, best first."""

    products: Tensor
    partners: Tensor


@kernel
def _rank_rows(block: Floats, products: Floats, index: Ints) -> None:
    for row in range(len(block)):
        kept, columns = products[row], index[row]
        for start in range(0, block.shape[1], RUN_COLUMNS):
            run, floor, any_higher = block[row, start : start + RUN_COLUMNS], kept[-1], False
            for at in range(len(run)):
                any_higher |= run[at] > floor
            for at in range(len(run) if any_higher else 0):
                if run[at] > kept[-1]:
                    rank = len(kept) - 1
                    while rank > 0 and run[at] > kept[rank - 1]:
                        kept[rank], columns[rank] = kept[rank - 1], columns[rank - 1]
                        rank -= 1
                    kept[rank], columns[rank] = run[at], start + at


@kernel
def _rank_columns(block: Floats, first_row: int, highest: Floats, second: Floats, winner: Ints) -> None:
    for row in range(len(block)):
        values = block[row]
        for column in range(len(values)):
            value, leader = values[column], highest[column]
            winner[column] = first_row + row if value > leader else winner[column]
            second[column] = max(second[column], min(value, leader))
            highest[column] = max(value, leader)


def _unranked(vectors: Tensor, count: int) -> Ranking:
    products = vectors.new_full((*vectors.shape[:2], count), -torch.inf)
    return Ranking(products, torch.zeros_like(products, dtype=torch.int64))


def _scan(left: Tensor, right: Tensor, count: int, reverse: tuple[Tensor, Tensor, Tensor] | None = None) -> Ranking:
    ranking, buffer = _unranked(left, count), left.new_empty(BLOCK_ROWS, right.shape[1])
    for pair, start in np.ndindex(len(left), -(-left.shape[1] // BLOCK_ROWS)):
        rows = slice(start * BLOCK_ROWS, (start + 1) * BLOCK_ROWS)
        block = torch.mm(left[pair, rows], right[pair].T, out=buffer[: len(left[pair, rows])]).numpy()
        _rank_rows(block, *(part[pair, rows].numpy() for part in ranking))
        if reverse:
            _rank_columns(block, rows.start, *(part[pair].numpy() for part in reverse))
    return ranking


@torch.no_grad()
def best(left: Tensor, right: Tensor, count: int) -> Tensor:
    """(B, N, count): for each of the (B, N, D) left vectors, the (B, M, D) right ones with the largest products.

    The products are taken in double precision, since distances come out of them by cancellation.
    """
    left, right, count = left.double(), right.double(), min(count, right.shape[1])
    return (left @ right.mT).float().topk(count).indices if left.is_cuda else _scan(left, right, count).partners


@torch.no_grad()
def best_both_ways(left: Tensor, right: Tensor, count: int) -> tuple[Ranking, Ranking]:
    """`count` partners for each left vector; and for each right one, its two largest products and best partner."""
    count = min(count, right.shape[1])
    if left.is_cuda:
        with torch.autocast("cuda", enabled=False):
            products = left @ right.mT
        reverse = products.mT.topk(2)
        return Ranking(*products.topk(count)), Ranking(reverse.values, reverse.indices[..., :1])

    # Each half of the blocks ranks the columns on its own, and the two rankings are then merged.
    halves = left.tensor_split([left.shape[1] // (2 * BLOCK_ROWS) * BLOCK_ROWS], 1)

    @torch.no_grad()
    def scan(half: int, _other: int) -> tuple[Tensor, ...]:
        (highest, winner), (second, _) = _unranked(right, 1), _unranked(right, 1)
        ranking = _scan(halves[half], right, count, (highest[..., 0], second[..., 0], winner[..., 0]))
        return *ranking, highest, second, winner + half * halves[0].shape[1]

    kept, partners, highest, second, winner = zip(*both(scan), strict=True)
    reverse_products = torch.cat([*highest, *second], -1).topk(2).values
    reverse_partners = torch.where(highest[1] > highest[0], winner[1], winner[0])
    return Ranking(torch.cat(kept, 1), torch.cat(partners, 1)), Ranking(reverse_products, reverse_partners)

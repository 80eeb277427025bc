"""The parameters of the update generator, to which every shape is reduced."""

from typing import Literal, NamedTuple

type InsertionOrder = Literal["shuffled", "sorted", "reversed", "alternating"]
type RemovalPolicy = Literal["random", "oldest", "newest"]


class GeneratorConfig(NamedTuple):
    """The generator uses only `candidate_count` of the cells, which are numbered from 0.

    Candidates form groups of 2^`group_bits` consecutive cells, and the groups start `group_stride`
    cells apart. Each candidate is then shifted right by a random offset below `jitter`.
    """

    seed: int
    cell_count: int
    initial_pawn_count: int
    is_staircase: bool  # the rule under which a steered stream cancels the value
    candidate_count: int
    capacity: int  # the maximum number of pawns on the board
    group_bits: int = 0
    group_stride: int = 1
    jitter: int = 1
    insertion_order: InsertionOrder = "shuffled"  # in which the candidates are first used
    removal_policy: RemovalPolicy = "random"  # which pawn a removal selects
    removal_rate: int = 6  # removals per 16 updates, at up to initial_pawn_count pawns
    surplus_removal_rate: int = 10  # the same, at more pawns
    has_rare_color: bool = False  # whether the last color is 4096 times rarer
    is_steered: bool = False  # whether balancing pawns are interleaved with the updates

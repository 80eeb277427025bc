"""A quadratic contest solution: correct, or with the injected bug that its argument names."""

import os
import sys
import time
from bisect import bisect_left

VALUE_MASKS = {"16-bit": 0xFFFF, "bit 29": ~(1 << 29), "bit 28": ~(1 << 28)}


def compute_gap_xor(colors, positions):
    value = 0
    previous_by_color = {}
    for position in positions:
        previous_position = previous_by_color.get(colors[position], position - 1)
        value ^= position - previous_position - 1
        previous_by_color[colors[position]] = position
    return value


def compute_value(injected_bug, colors, positions, stale_neighbors):
    if injected_bug == "editorial":
        return compute_gap_xor(colors, positions)
    value = 0
    has_odd_rank = [False] * 6
    left_edge = -1 if injected_bug == "left edge" else 0
    for index in reversed(range(len(positions))):
        position = positions[index]
        left_position = positions[index - 1] if index else left_edge
        gap = position - stale_neighbors.get(position, left_position) - 1
        color = min(colors[position], 4) if injected_bug == "colors" else colors[position]
        has_odd_rank[color] = not has_odd_rank[color]
        if has_odd_rank[color] and (injected_bug != "sentinel" or position < 10**9):
            value ^= gap
    return value & VALUE_MASKS.get(injected_bug, -1)


def iter_answers(injected_bug="none"):
    numbers = map(int, sys.stdin.read().split())
    _cell_count = next(numbers)
    pawn_count = next(numbers)
    colors = {next(numbers): next(numbers) for _ in range(pawn_count)}
    positions = sorted(colors)
    stale_neighbors = {}
    for _ in range(next(numbers)):
        update_type = next(numbers)
        position = next(numbers)
        index = bisect_left(positions, position)
        if update_type == 1:
            color = next(numbers)
            colors[position] = colors.get(position, color) if injected_bug == "old color" else color
            positions.insert(index, position)
            for updated_position in positions[index : index + 2]:
                stale_neighbors.pop(updated_position, None)
        else:
            del positions[index]
            if injected_bug == "stale" and index < len(positions):
                stale_neighbors[positions[index]] = position
            if injected_bug == "crash" and not positions:
                print("the board is empty", file=sys.stderr, flush=True)
                os._exit(3)
            if injected_bug == "hang" and index == 0:
                time.sleep(60)
        if injected_bug == "alice":
            yield "Alice"
        else:
            yield (
                "Alice"
                if compute_value(injected_bug, colors, positions, stale_neighbors)
                else "Bob"
            )


if __name__ == "__main__":
    print(*iter_answers(*sys.argv[1:]), sep="\n")

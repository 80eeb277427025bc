"""The single definition of each sequence. q(n) is the row of the queen in column n."""

import os
import re
from collections.abc import Callable

lazy import numpy as np

from chessbits._io.decimal_text import quote_text
from chessbits._typing import IntArray
from chessbits.queens._sequences import (
    DerivedSequence,
    OeisSequence,
    RunLengthSequence,
    expand_indices,
)
from chessbits.queens._tables import (
    INVERSE,
    LOWER_COLUMNS,
    QUEENS,
    UPPER_COLUMNS,
    WYTHOFF,
    TableSequence,
)

GREEDY_QUEENS_ID = "A275895"
# Tests derive these two bounds from the tables.
MAX_LOWER_RUN_LENGTH = 3  # consecutive columns with a lower queen
# By antidiagonals, the k-th queen of a side precedes those of either side after the (k + 3)-th.
MAX_ANTIDIAGONAL_LAG = 3
_FILE_NAME_PATTERN = "(?<![a-z0-9])[ab]([0-9]{6})(?![0-9])"


def _make_one_based(oeis_id: str, source: OeisSequence) -> OeisSequence:
    """Return `source` with 1 added to its terms, and to its indices if they start at 0."""
    index_shift = 1 - source.offset
    definition = f"{source.oeis_id}({'n-1' if index_shift else 'n'}) + 1"
    return DerivedSequence(oeis_id, 1, definition, lambda n: source(n - index_shift) + 1)


def _make_first_differences(oeis_id: str, source: OeisSequence) -> OeisSequence:
    definition = f"{source.oeis_id}(n+1) - {source.oeis_id}(n)"
    return DerivedSequence(oeis_id, 1, definition, lambda n: source(n + 1) - source(n))


def _make_antidiagonal_sequence(
    oeis_id: str, offset: int, definition: str, formula: Callable[[IntArray, IntArray], IntArray]
) -> OeisSequence:
    """Return `formula(x, y)` for each queen's column x and row y, in increasing order of x + y."""
    return DerivedSequence(
        oeis_id, offset, definition, lambda n: formula(*_find_queens_by_rank(n - offset))
    )


def _count_upper_queens(column_counts: IntArray) -> IntArray:
    """Return the number of upper queens in the first n columns, for each n in `column_counts`.

    The k-th upper queen is on diagonal k, so the last one's diagonal gives the count.
    """
    columns, array_indices = expand_indices(column_counts - 1, MAX_LOWER_RUN_LENGTH, 0)
    last_diagonals: IntArray = np.maximum.accumulate(A275895(columns) - columns)
    return last_diagonals[array_indices] + 1


def _find_queens_by_rank(ranks: IntArray) -> tuple[IntArray, IntArray]:
    """Return the columns and rows of the queens with `ranks`, from 0, in antidiagonal order.

    The two sides almost alternate, so only their queens with indices near rank / 2 are sorted.
    """
    side_indices, array_indices = expand_indices(
        ranks // 2, MAX_ANTIDIAGONAL_LAG, MAX_ANTIDIAGONAL_LAG
    )
    upper_columns = A275894(side_indices)
    lower_columns = A275893(side_indices)
    columns = np.concatenate([upper_columns, lower_columns])
    rows = np.concatenate([upper_columns + side_indices, A275895(lower_columns)])
    order = (columns + rows).argsort(kind="stable")  # the fastest kind for almost sorted input
    # `order` has two queens for each side index. If `side_indices` had no gaps, rank r would be at
    # r = 2 * (r // 2) + (r & 1). Each omitted side index is beyond the lag, so its two queens are
    # on the same side of rank r, and omitting it shifts r // 2 by one and r by two.
    selection = order[2 * array_indices + (ranks & 1).astype(np.intp)]
    return columns[selection], rows[selection]


def _compute_triangular_numbers(numbers: IntArray) -> IntArray:
    """Return s(s + 1)/2 for each s in `numbers`, in a dtype in which s + 1 can still be added."""
    # One of s and s + 1 is even. Halving it first keeps the product from overflowing.
    halved_factors = (numbers + 1) // 2
    odd_factors = numbers | 1
    if numbers.max() >= 2**32 - 2:
        halved_factors = halved_factors.astype(object)
    products: IntArray = halved_factors * odd_factors
    return products


_SEQUENCE_LIST = [
    A275895 := TableSequence("A275895", 0, "the row q(n) of the greedy queen in column n", QUEENS),
    A065188 := TableSequence("A065188", 1, "A275895(n-1) + 1", QUEENS),
    TableSequence("A275896", 0, "the inverse of A275895", INVERSE),
    TableSequence("A065189", 1, "A275896(n-1) + 1", INVERSE),
    A275893 := TableSequence("A275893", 0, "the columns c with A275895(c) < c", LOWER_COLUMNS),
    A199134 := TableSequence("A199134", 1, "A275893(n-1) + 1", LOWER_COLUMNS),
    A275894 := TableSequence("A275894", 0, "the columns c with A275895(c) >= c", UPPER_COLUMNS),
    A275884 := TableSequence("A275884", 1, "A275894(n-1) + 1", UPPER_COLUMNS),
    TableSequence("A002251", 0, "the same greedy without attacks along antidiagonals", WYTHOFF),
    # Differences and counts
    DerivedSequence("A065185", 1, "A065188(n) - n", lambda n: A065188(n) - n),
    _make_first_differences("A275888", A275884),
    _make_first_differences("A275889", A199134),
    A275890 := DerivedSequence(
        "A275890", 1, "how many i <= n have A065188(i) >= i", _count_upper_queens
    ),
    DerivedSequence("A275891", 1, "how many i <= n have A065188(i) < i", lambda n: n - A275890(n)),
    DerivedSequence("A275892", 1, "A275890(n) - A275891(n)", lambda n: 2 * A275890(n) - n),
    # Run lengths
    A275885 := RunLengthSequence("A275885", A199134, step=1),
    RunLengthSequence("A275886", A275884, step=1),
    RunLengthSequence("A275887", A275885, step=0),
    # The queens in antidiagonal order
    A275901 := _make_antidiagonal_sequence(
        "A275901", 0, "the column of the n-th greedy queen by antidiagonals", lambda x, y: x
    ),
    A275902 := _make_antidiagonal_sequence(
        "A275902", 0, "the row of the n-th greedy queen by antidiagonals", lambda x, y: y
    ),
    _make_one_based("A275899", A275901),
    _make_one_based("A275900", A275902),
    A276783 := _make_antidiagonal_sequence(
        "A276783", 0, "A275901(n) + A275902(n)", lambda x, y: x + y
    ),
    _make_one_based("A276324", A276783),
    _make_antidiagonal_sequence("A276325", 1, "A275901(n-1) - A275902(n-1)", lambda x, y: x - y),
    A275897 := _make_antidiagonal_sequence(
        "A275897",
        1,
        "s(s+1)/2 + A275901(n-1), where s = A276783(n-1)",
        lambda x, y: _compute_triangular_numbers(x + y) + x,
    ),
    _make_one_based("A275898", A275897),
]
SEQUENCES = {sequence.oeis_id: sequence for sequence in _SEQUENCE_LIST}
IDS = tuple(SEQUENCES)


def get_sequence(oeis_id: str) -> OeisSequence:
    """Return the sequence with `oeis_id`, which is case-insensitive."""
    if not isinstance(oeis_id, str):
        raise TypeError(f"sequence must be an ID such as 'A275895', not {type(oeis_id).__name__}")
    if sequence := SEQUENCES.get(oeis_id) or SEQUENCES.get(oeis_id.upper()):
        return sequence
    raise ValueError(f"unknown sequence {quote_text(oeis_id)}: the IDs are {', '.join(IDS)}")


def infer_sequence_id(file: object) -> str:
    """Return the ID in the name of a path or an open `file`, such as b065188.txt, or A275895."""
    path = getattr(file, "name", file)
    file_name = os.path.basename(path) if isinstance(path, (str, os.PathLike)) else ""
    match = re.search(_FILE_NAME_PATTERN, file_name.lower())
    oeis_id = f"A{match[1]}" if match else GREEDY_QUEENS_ID
    if oeis_id not in SEQUENCES:
        raise ValueError(
            f"unknown sequence {oeis_id!r} in the file name {file_name!r}: specify the sequence"
        )
    return oeis_id

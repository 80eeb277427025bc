"""Naive implementations of the definitions, which share no code with chessbits."""

from itertools import accumulate, chain, count, pairwise
from math import isqrt


def place_queens_by_antidiagonals(column_count):
    """Scan each antidiagonal from column 0, and place a queen on each cell that is not attacked.

    Return the rows of the first `column_count` columns.
    """
    row_by_column = {}
    rows = set()
    diagonals = set()
    for antidiagonal in count():
        if all(column in row_by_column for column in range(column_count)):
            return [row_by_column[column] for column in range(column_count)]
        for column in range(antidiagonal + 1):
            row = antidiagonal - column
            if column not in row_by_column and row not in rows and row - column not in diagonals:
                row_by_column[column] = row
                rows.add(row)
                diagonals.add(row - column)
                break


def compute_wythoff_terms(column_count):
    """Return the rows of the greedy placement without attacks along antidiagonals."""
    terms = []
    rows = set()
    diagonals = set()
    free_row = 0
    # Every diagonal in range(diagonal_start, diagonal_stop) is occupied.
    diagonal_start = 0
    diagonal_stop = 0
    for column in range(column_count):
        free_row = next(y for y in count(free_row) if y not in rows)
        diagonal_start = next(d for d in count(diagonal_start - 1, -1) if d not in diagonals) + 1
        diagonal_stop = next(d for d in count(diagonal_stop) if d not in diagonals)
        candidates = chain(range(free_row, column + diagonal_start), count(column + diagonal_stop))
        row = next(y for y in candidates if y not in rows and y - column not in diagonals)
        terms.append(row)
        rows.add(row)
        diagonals.add(row - column)
    return terms


def compute_run_lengths(terms, step):
    """Return the lengths of the complete runs in which each term is the last plus `step`."""
    run_lengths = [1]
    for previous_term, term in pairwise(terms):
        if term == previous_term + step:
            run_lengths[-1] += 1
        else:
            run_lengths.append(1)
    return run_lengths[:-1]


def derive_sequences(rows):
    """Return, by ID, a prefix of each sequence that follows from `rows`, a prefix of A275895."""
    column_by_row = {row: column for column, row in enumerate(rows)}
    # These antidiagonals are complete: a later queen's antidiagonal is at least its column.
    sorted_queens = sorted(((x, y) for x, y in enumerate(rows) if x + y < len(rows)), key=sum)
    terms = {
        "A275895": rows,
        "A275896": [column_by_row[row] for row in range(len(rows) // 2)],
        "A275893": [column for column, row in enumerate(rows) if row < column],
        "A275894": [column for column, row in enumerate(rows) if row >= column],
        "A275901": [x for x, _ in sorted_queens],
        "A275902": [y for _, y in sorted_queens],
        "A276783": [x + y for x, y in sorted_queens],
        "A276325": [x - y for x, y in sorted_queens],
        "A275897": [(x + y) * (x + y + 1) // 2 + x for x, y in sorted_queens],
    }
    for one_based_id, source_id in [
        ("A065188", "A275895"),
        ("A065189", "A275896"),
        ("A199134", "A275893"),
        ("A275884", "A275894"),
        ("A275899", "A275901"),
        ("A275900", "A275902"),
        ("A276324", "A276783"),
        ("A275898", "A275897"),
    ]:
        terms[one_based_id] = [term + 1 for term in terms[source_id]]
    one_based_queens = list(enumerate(terms["A065188"], 1))
    terms["A065185"] = [y - x for x, y in one_based_queens]
    terms["A275885"] = compute_run_lengths(terms["A199134"], step=1)
    terms["A275886"] = compute_run_lengths(terms["A275884"], step=1)
    terms["A275887"] = compute_run_lengths(terms["A275885"], step=0)
    terms["A275888"] = [next_term - term for term, next_term in pairwise(terms["A275884"])]
    terms["A275889"] = [next_term - term for term, next_term in pairwise(terms["A199134"])]
    terms["A275890"] = list(accumulate(int(y >= x) for x, y in one_based_queens))
    terms["A275891"] = list(accumulate(int(y < x) for x, y in one_based_queens))
    side_counts = zip(terms["A275890"], terms["A275891"], strict=True)
    terms["A275892"] = [upper_count - lower_count for upper_count, lower_count in side_counts]
    return terms


def compute_zeckendorf_digits(number):
    """Return the digits of `number`, the most significant first, with leading zeros."""
    weights = [1, 2]
    while weights[-1] <= number:
        weights.append(weights[-1] + weights[-2])
    digits = []
    for weight in reversed(weights):
        digits.append(int(number >= weight))
        number -= digits[-1] * weight
    return digits


def floor_divide_by_phi(number):
    return (isqrt(5 * number * number) - number) // 2

import pytest
from helpers import ShortReadStream

from chessbits import InputError
from chessbits._io.reader import Reader
from chessbits.bishops._queries import read_queries


def list_queries(text, is_interactive=False):
    queries = read_queries(Reader(text.encode()), is_interactive)
    return [(row_count, k) for (row_count, _), k in queries]


@pytest.mark.parametrize(
    "header",
    [
        "k,n",
        "k n",
        '"K";"N"',
        "k (bishops),n (side)",
        "bishops,size",
        "bishops (k),size",
        "bishops (k) size",
        "n_bishops\tBoard",
        "numBishops boardSize",
        "Number of bishops,Board size",
        "Number of bishops Board size",
        '"Bishops on the board" "Side of the board"',
        "Bishops on the board,Length of a side",
        "| pieces | dimension |",
        "Bishop counts by board size",
        "# k n",
        "#k,n",
        "# bishops\tsize\n# from the survey\nSample input",
    ],
)
def test_read_queries_rejects_reversed_header(backend, header):
    with pytest.raises(InputError, match="line 2: this header names k before n"):
        list_queries(f"Queries\n{header}\n6,8\n")


@pytest.mark.parametrize(
    "header",
    [
        "n,k",
        "size,bishops",
        "Board size,Number of bishops",
        "Board size,Bishops on the board",
        "board_size\tn_bishops",
        "n k # bishops, by board",
        "Bishops on a board",
        "Little Bishops, UVa 861",
        "Bishop counts by board size\nn,k",
        "k,n\n# n k\nQueries",
        "# k n\nn k",
        "# k bishops, n rows",
    ],
)
def test_read_queries_skips_header(backend, header):
    assert list_queries(f"{header}\n8,6\n") == [(8, 6)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 0\n1 1\n2 2", [(0, 0), (1, 1), (2, 2)]),
        ("1 1\n0 0\n2 2\n0 0\n", [(1, 1), (0, 0), (2, 2)]),
        ("1 1\n0 0\n\n# the end\n", [(1, 1)]),
        ("0 0\n0 0\n", [(0, 0)]),
        ("0 0\n", []),
        ("n,k\n2,2\n1,1\n0,0", [(2, 2), (1, 1), (0, 0)]),
        ("# n k\n1 1\n0 0", [(1, 1), (0, 0)]),
        ("\ufeff\n# my queries\n1 1\n0 0", [(1, 1)]),
    ],
)
def test_read_queries_treats_only_final_zeros_as_terminator(backend, text, expected):
    assert list_queries(text) == expected


@pytest.mark.parametrize("read_size", [1, 5, 1000])
def test_read_queries_takes_order_from_last_header(backend, read_size):
    reader = Reader(ShortReadStream(b"n,k\r\n\r\n# k n\r\n6 8", read_size))
    with pytest.raises(InputError, match=r"^line 3: this header names k before n"):
        next(read_queries(reader))


def test_read_queries_stops_at_first_zeros_on_terminal():
    assert list_queries("1 1\n0 0\n2 2\n", is_interactive=True) == [(1, 1)]


def test_read_queries_rejects_text_after_zeros():
    with pytest.raises(InputError, match="line 3: too few fields"):
        list_queries("1 1\n0 0\nignored\n")

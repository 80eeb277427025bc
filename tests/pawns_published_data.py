"""Published results of the pawn game, each with its source."""

# Games of one color: the positions, whether the first player wins, and a winning move if published.
PAWN_GAMES = [
    # POJ 1704, "Georgia and Bob"
    ([1, 2, 3], False, None),
    ([1, 5, 6, 7, 9, 12, 14, 17], True, None),
    # CodeChef SEP09 G3, "A Coin Game"
    ([2, 3], False, None),
    ([1, 3, 5], True, (5, 4)),
    ([2, 4, 6, 9], True, (2, 1)),
]

# The sample of Luogu P9283 (AGM 2023 qualification).
SAMPLE_STREAM = b"30 6\n3 1\n6 2\n11 3\n14 2\n17 3\n27 1\n4\n1 24 1\n2 24\n1 23 1\n1 29 2\n"
SAMPLE_ANSWERS = b"Bob\nAlice\nAlice\nBob\n"

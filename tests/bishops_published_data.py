"""Published values, from oeis.org (CC BY-SA 4.0) unless a comment names another source."""


def parse_integers(text):
    return [int(field) for field in text.split()]


# Bishops on n x n, in rows for n = 0, 1, ... with every k.
A378590 = parse_integers("""
    1 1 1 1 4 4 1 9 26 26 8 1 16 92 232 260 112 16 1 25 240 1124 2728 3368 1960 440 32 1 36
    520 3896 16428 39680 53744 38368 12944 1600 64 1 49 994 10894 70792 282248 692320
    1022320 867328 389312 81184 5792 128
""")
# Two bishops on n x n, from n = 1.
A172123 = parse_integers("""
    0 4 26 92 240 520 994 1736 2832 4380 6490 9284 12896 17472 23170 30160 38624 48756 60762
    74860 91280 110264 132066 156952 185200 217100 252954 293076 337792 387440 442370 502944
    569536 642532
""")
# Three bishops on 3 x n, from n = 1.
A172207 = parse_integers("""
    1 6 26 86 211 426 758 1234 1881 2726 3796 5118 6719 8626 10866 13466 16453 19854 23696
    28006 32811 38138 44014 50466 57521 65206 73548 82574 92311 102786 114026 126058
""")
# n, k and the count, from the samples of UVa 861, UVa 10237 and CSES 2176.
JUDGE_SAMPLES = [(8, 6, 5599888), (4, 4, 260), (20, 40, 0), (30, 5, 3127859642656), (5, 4, 2728)]

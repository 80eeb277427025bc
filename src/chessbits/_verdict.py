"""The result type of the three `verify` functions."""

from chessbits._frozen_record import FrozenRecord


class Verdict(FrozenRecord):
    """The result of a `verify`: true if the file is correct, else `line` is its first mismatch.

    >>> print(Verdict("cell 3 is there twice", line=7))
    line 7: cell 3 is there twice
    """

    message: str
    line: int | None

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message=message, line=line)

    def __bool__(self) -> bool:
        return self.line is None

    def __str__(self) -> str:
        return self.message if self else f"line {self.line}: {self.message}"

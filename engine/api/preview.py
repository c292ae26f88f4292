"""What a text became, for showing before anything is trained on it."""

from typing import Literal

from engine.api.settings import Frozen

Tokens = Literal["word", "char", "whitespace", "bpe"]
Lines = Literal["keep", "join"]
PHRASES = "An n-gram's counts are phrases of its text, so much of the text can be read from the saved model."


class Piece(Frozen):
    text: str
    """One token as it is written, with the gap before it."""
    count: int
    """In the training split. The token is rare under any threshold above this."""


class Preview(Frozen):
    name: str
    encoding: str
    tokens: Tokens
    lines: Lines
    min_count: int
    train_tokens: int
    """Segment ends included, as in the next two."""
    valid_tokens: int
    test_tokens: int
    bytes: int
    vocabulary: int
    """The segment end and the rare token included."""
    rare_share: float
    """Of the training tokens."""
    held_out_rare_share: float
    notes: tuple[str, ...]
    most_common: tuple[tuple[str, int], ...]
    """Over the whole text, without segment ends."""
    excerpt: tuple[Piece, ...]

    @property
    def total_tokens(self) -> int:
        return self.train_tokens + self.valid_tokens + self.test_tokens

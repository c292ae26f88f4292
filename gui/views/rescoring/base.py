"""What the views of N-best lists share: the lists, and the language model's weight."""

from engine.api.comparison import MIXTURE
from engine.api.rescoring import WEIGHTS, Lists
from gui import theme
from gui.views.comparison.comparing import ComparingView
from gui.views.view import A


def rate(wer: float) -> str:
    return f"{wer:.1%}"


class ListsView(ComparingView[A]):
    @property
    def lists(self) -> Lists | None:
        """The user's own, if any are open."""
        lists = self.context.selection.get("lists")
        return lists if isinstance(lists, Lists) else None

    @property
    def notch(self) -> int:
        """The place of the weight among `WEIGHTS`."""
        wanted = self.context.selection.get("lm_weight", 0)
        wanted = wanted if isinstance(wanted, int | float) else 0
        return min(range(len(WEIGHTS)), key=lambda place: abs(WEIGHTS[place] - wanted))

    def set_notch(self, notch: int) -> None:
        self.context.select(lm_weight=WEIGHTS[min(max(notch, 0), len(WEIGHTS) - 1)])

    def colour_of(self, title: str) -> str:
        return theme.colour.ink if title == MIXTURE else super().colour_of(title)

    def placeholder(self) -> str:
        return "Scoring the hypotheses…"

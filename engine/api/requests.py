"""What the window may ask of the lab, and the line that it asks over."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar, dataclass_transform

from engine.api.jobs import Progress
from engine.api.lesson import Lesson
from engine.api.status import Status
from engine.api.tables import Role, TablePreview

R_co = TypeVar("R_co", covariant=True)


@dataclass_transform(frozen_default=True)
class Request(Generic[R_co]):
    """A question about the open experiment. It changes nothing. Each subclass is made a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(frozen=True)(cls)


class Command(Request[R_co]):
    """A request that changes something."""


class Write(Command[str]):
    """A command that writes a file. It never overwrites an input, and closing lets it finish."""

    path: Path


@dataclass(frozen=True)
class Reply:
    ticket: int
    """0 for news that nobody asked for."""
    value: Any = None
    progress: Progress | None = None
    """Set while the work goes on. Otherwise this is the ticket's last reply."""
    problem: str = ""
    seconds: float = 0.0
    """The time that the lab spent on it, less any waits for the window's thread."""
    outdated: bool = False
    """It was asked of a generation of models that is gone, so it has no answer."""


class Engine(Protocol):
    def start(self) -> None: ...
    def submit(self, ticket: int, request: Request[Any], generation: int | None = None) -> None: ...
    def cancel(self, ticket: int) -> None: ...
    def replies(self) -> list[Reply]: ...
    def stop(self) -> None: ...
    def join(self, seconds: float | None = None) -> bool: ...


class GetStatus(Request[Status | None]):
    """None until a lesson is open."""


class OpenLesson(Command[None]):
    lesson: Lesson


class OpenFiles(Command[str | TablePreview]):
    """Texts, a folder, a table, a model or a lesson. Answers with a line to show, or a table's preview."""

    paths: tuple[Path, ...]


class OpenText(Command[str | TablePreview]):
    text: str
    plain: bool = False
    """Whether it is running text even if it falls into columns."""


class PreviewTable(Request[TablePreview]):
    """The table that is open, with its present roles."""


class OpenTable(Command[str]):
    """With no label, its text is for a language model. With no roles at all, the whole file is."""

    preview: TablePreview
    roles: tuple[Role, ...]
    amount: bool | None = None
    """Whether the label is predicted as a number, if not as the preview says."""


class SupplyData(Command[str]):
    """Give a model that was saved without its data the files that it learned from."""

    paths: tuple[Path, ...]


class OpenOffered(Command[str]):
    """The data that `Status.offered` names."""


class Configure(Command[str | None]):
    """Change settings of the active model. None hands one back to the recipe. Says what else that moved."""

    changes: dict[str, Any]
    every_tokeniser: bool = False
    """Whether settings of the tokeniser go to all models: unless `tokens` is among them, all of its kind."""


class SelectModel(Command[None]):
    index: int


class AddModel(Command[None]):
    settings: dict[str, Any]


class RemoveModel(Command[None]):
    index: int


class Train(Command[None]):
    on: bool
    until: int = 0
    """The update at which each model stops. 0 sets none."""
    speed: float | None = None
    """For this stretch of training, in place of the lesson's."""


class OneUpdate(Command[None]):
    pass


class Reset(Command[None]):
    pass


class SetSpeed(Command[None]):
    speed: float
    """Updates a second. 0 is flat out."""


class SetWeight(Command[None]):
    name: str
    index: tuple[int, ...]
    value: float
    undoable: bool = True
    """False for the later moves of one drag, so that Undo takes back the whole of it."""


class Undo(Command[None]):
    pass


class SaveModel(Write):
    with_data: bool | None = None


class WriteFile(Write):
    data: bytes

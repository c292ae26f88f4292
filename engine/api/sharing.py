"""Requests that take the present set-up out of the app."""

from dataclasses import dataclass

from engine.api.lesson import Lesson
from engine.api.requests import Request, Write


class SaveLesson(Write):
    """The lesson's words and pages, with the open experiment's models, weights and data."""

    lesson: Lesson


@dataclass(frozen=True)
class Saving:
    choice: bool
    """Whether there is data of the user's own to keep or leave out."""
    with_data: bool
    """By default. Only data that could not be given again is kept."""


class GetSaving(Request[Saving]):
    pass


@dataclass(frozen=True)
class CommandLine:
    line: str
    caveat: str
    """Why the line will not give exactly this run, or nothing."""


class GetCommandLine(Request[CommandLine]):
    model: int | None = None
    """By default, the selected one."""
    folders: bool = True
    """False names only the files, for a page that others will read."""

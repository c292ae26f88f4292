"""Getting a pretrained model, and what it is given to read."""

from dataclasses import dataclass

from engine.api.hub import HUB, unpinned
from engine.api.requests import Command, Request


@dataclass(frozen=True)
class Download:
    """What a user agrees to."""

    name: str
    """With its revision."""
    bytes: int
    licence: str
    parameters: int

    def __str__(self) -> str:
        licence = f"Its licence is {self.licence}" if self.licence else "It states no licence"
        return f"{unpinned(self.name).removeprefix(HUB)} is {self.bytes / 1e6:,.0f} MB. {licence}."


class WhichAreHere(Request[frozenset[str]]):
    """Those of the offered models that are on this computer. It never touches the network."""


class LookUp(Request[Download | None]):
    """Asks the Hub about a model, unless it is here already, in which case the answer is None."""

    name: str


class Fetch(Command[None]):
    download: Download


class OpenPretrained(Command[str]):
    """Put a model that is on this computer beside the others, on their text, and select it."""

    name: str


def chat(question: str) -> str:
    """SmolLM2 Instruct's chat template around one question. A model's own is a program, which is not run."""
    system = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"
    turns = (
        f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in (("system", system), ("user", question))
    )
    return "".join(turns) + "<|im_start|>assistant\n"


class ScorePretrained(Request[None]):
    """Put each pretrained model's score in the status, if it is not there yet."""

"""What the views that continue a prompt share: the prompt, and how it is sampled."""

from typing import Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent

from engine.api.generation import Samples
from engine.api.sampling import Sampling
from gui import theme
from gui.context import Context
from gui.views.view import AnswerView
from gui.widgets.controls import Note, TextField, button, label, slider


class WritingView(AnswerView[Samples]):
    """Makes the controls, and leaves it to each view to place them."""

    needs = "text"
    interval = 2.0

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.prompt = self.showing("prompt", TextField("Prompt", "Type a beginning, or nothing"))
        self.prompt.committed.connect(lambda text: context.select(prompt=text, chosen=()))
        self.prompt.returnPressed.connect(self.continue_prompt)
        self.go = button("Continue", self.continue_prompt, "primary", "Write a continuation (Enter)")
        self.temperature = slider(
            "Temperature",
            20,
            round(self.sampling.temperature * 10),
            lambda tenths: self.set_sampling("temperature", tenths / 10),
        )
        self.temperature.setFixedWidth(theme.px(90))
        self.temperature_text = label(role="muted", size=12)
        self.another = button(
            "Another", lambda: self.set_sampling("seed", self.sampling.seed + 1), "small", "Try the next seed"
        )
        self.unseen = Note()

    @property
    def sampling(self) -> Sampling:
        sampling: Sampling = self.context.selection.get("sampling") or Sampling()
        return sampling

    def follow(self) -> None:
        self.temperature_text.setText(f"Temperature {self.sampling.temperature:.1f}")

    def continue_prompt(self) -> None:
        self.context.select(prompt=self.prompt.text(), chosen=())

    def set_sampling(self, name: str, value: Any) -> None:
        self.context.select(sampling=self.with_setting(self.sampling, name, value), prompt=self.prompt.text())

    def event(self, event: QEvent) -> bool:
        """A letter typed anywhere in the card is meant for the prompt. Left to the menus, U would update."""
        commands = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        if isinstance(event, QKeyEvent) and event.text().isalpha() and not event.modifiers() & commands:
            if event.type() == QEvent.Type.KeyPress:
                self.prompt.setFocus()
                self.prompt.insert(event.text())
            event.accept()
            return True
        return super().event(event)

    def display(self, answer: Samples) -> None:
        words = ", ".join(answer.unseen[:8])
        self.unseen.display(words and f"Rare or never seen in training: {words}")

"""Where the reader is in the course, and what has happened in each step. It outlasts the widgets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, QTimer, Signal

from engine.api.facts import Facts, evaluate
from engine.api.lesson import Lesson, lessons
from engine.api.prose import fill, plain, written
from engine.api.recovery import StepActs
from engine.api.requests import OpenLesson
from engine.api.status import Status
from engine.api.steps import Action, Step
from gui.answers import Answer, answers_in, keep_answer
from gui.card import Card
from gui.context import Context
from gui.course.actions import Actor, Script
from gui.facts import all_facts
from gui.preferences import Preferences
from gui.widgets.controls import finish_typing

Given = int | float | str
"""A choice's index, a number or the reader's own words."""
MOST_VISITS = 50
"""Only the latest are remembered, since their facts hold all that the cards drew. Answers are kept apart."""


@dataclass
class Visit:
    """What has happened in one step. Its facts are kept, so that what was said of them stays true."""

    before: Facts | None = None
    """Once the step has been set up."""
    asked: Facts | None = None
    """When the question was first answered."""
    outcome: Facts | None = None
    """When the task was done or, where there is none, shown."""
    given: list[Given] = field(default_factory=list)


class Tutor(QObject):
    moved = Signal()
    """To another step or lesson, or between the start page, the guide and the free workspace."""
    changed = Signal()

    def __init__(
        self, context: Context, preferences: Preferences, cards: Callable[[], Sequence[Card]]
    ) -> None:
        super().__init__(context)
        self.context, self.preferences, self._cards = context, preferences, cards
        self.guiding = False
        """Whether the reader wants the guide, in lessons that have steps."""
        self.contents = False
        """Whether the start page is on show."""
        self.hurried = False
        """Whether “Show me” trains flat out."""
        self.lesson: Lesson | None = None
        self.index = 0
        self.visit = Visit()
        self._own_data = self._chosen = ""
        self._generation: int | None = None
        self._visits: dict[tuple[str, str, int], Visit] = {}
        self._actor = Actor(context, cards, self.facts)
        self._script: Script | None = None
        self._then: Callable[[bool], None] = lambda _: None
        self._news = False
        self._timer = QTimer(self, interval=5)
        self._timer.timeout.connect(self._advance)
        context.changed.connect(self._follow)
        context.reported.connect(self._nudge)
        context.answered.connect(self._nudge)
        context.noticed.connect(lambda _, problem: self._finish(False) if problem else None)

    @property
    def step(self) -> Step | None:
        return self.context.step

    @property
    def busy(self) -> bool:
        return self._script is not None

    @property
    def must_predict(self) -> bool:
        step = self.step
        return bool(step and step.question and step.question.predict and not self.visit.given)

    @property
    def marked_by(self) -> Facts | None:
        """The facts that the answer is marked by, once there are any."""
        step, visit = self.step, self.visit
        waits = step and step.question and step.question.predict and (step.task or step.show)
        return visit.outcome if waits else visit.asked

    def facts(self) -> Facts:
        assert self.context.status
        cards = {card.name.replace("-", "_"): card.view.latest for card in self._cards()}
        own = {"cards": cards, "trace": cards.get("pass"), "before": self.visit.before}
        return all_facts(self.context, self.context.status) | own

    def known(self) -> dict[str, Lesson]:
        """The course, then the reader's own lessons."""
        return lessons() | self.context.lessons

    def neighbour(self, by: int) -> Lesson | None:
        """In the course. The reader's own lessons stand alone."""
        known = list(lessons().values())
        at = list(lessons()).index(self.lesson.id) + by if self.lesson and self.lesson.id in lessons() else -1
        return known[at] if 0 <= at < len(known) else None

    def seen(self, lesson: Lesson) -> set[int]:
        titles = self.preferences.texts(f"seen/{lesson.id}")
        return {index for index, step in enumerate(lesson.steps) if step.title in titles}

    def progress(self, lesson: Lesson) -> float:
        """The share of its steps that have been seen and, where they ask anything, answered."""
        answered = {each.step for each in answers_in(self.preferences, lesson).answers}
        seen = [lesson.steps[index] for index in self.seen(lesson)]
        return sum(not step.question or step.title in answered for step in seen) / max(len(lesson.steps), 1)

    def left_at(self) -> tuple[Lesson, int] | None:
        """The lesson and step that last guided."""
        lesson = self.known().get(self.preferences.text("studied"))
        return (lesson, self._last_step(lesson)) if lesson and lesson.steps else None

    def _last_step(self, lesson: Lesson) -> int:
        kept = self.preferences.text(f"step/{lesson.id}")
        return min(int(kept), max(len(lesson.steps) - 1, 0)) if kept.isdecimal() else 0

    def open(self, lesson: Lesson, step: int | None = None) -> None:
        """At a given step, or else where the reader left it."""
        finish_typing()
        self._finish(False)
        self.context.notify("")
        if step is not None:
            self.preferences.set(f"step/{lesson.id}", str(step))
        self._chosen = lesson.id
        self.context.send(OpenLesson(lesson))

    def study(self, lesson: Lesson) -> None:
        """Open a lesson with its guide."""
        if self.lesson and lesson.id == self.lesson.id:
            self.guide(True)
            self.show_contents(False)
        else:
            self._remember_guiding(True)
            self.open(lesson)

    def show_contents(self, on: bool) -> None:
        if on and not self.busy and self.context.status and self.context.status.training:
            self.context.pause()
        if on != self.contents:
            self.contents = on
            self.moved.emit()
        self.preferences.set("contents", "yes" if on else "no")

    def guide(self, on: bool) -> None:
        changed = on != self.guiding or on != bool(self.step)
        self._remember_guiding(on)
        if changed:
            if self.lesson and self.step and not on:
                pages = (page for page in self.lesson.pages if self.step.card in page.views)
                page = self.lesson.page_of(self.step).title or next(pages, self.lesson.pages[0]).title
                self.context.selection.setdefault("page", page)
            self.go(self.index)

    def _remember_guiding(self, on: bool) -> None:
        self.guiding = on
        self.preferences.set("guiding", "yes" if on else "no")

    def go(self, index: int) -> None:
        context, lesson = self.context, self.lesson
        if lesson is None:
            return
        if self.busy and context.status and context.status.training:
            context.pause()
        self._finish(False)
        self.index = min(max(index, 0), max(len(lesson.steps) - 1, 0))
        context.visit += 1
        step = context.step = self._playable(lesson) if self.guiding and lesson.steps else None
        if step:
            seen = [lesson.steps[at].title for at in self.seen(lesson) | {self.index}]
            self.preferences.set(f"seen/{lesson.id}", seen)
            self.preferences.set(f"step/{lesson.id}", str(self.index))
            self.preferences.set("studied", lesson.id)
            # The cards are made afresh for each step, and report afresh. Nothing done earlier counts for it.
            context.facts = {}
            context.selection.pop("page", None)
            key = lesson.id, self._own_data, self.index
            self.visit = self._visits.pop(key, Visit())
            self._visits = dict([*self._visits.items(), (key, self.visit)][-MOST_VISITS:])
            self._play(step.setup, True, self._begin, step.needs)
        self.moved.emit()
        context.changed.emit()

    def _playable(self, lesson: Lesson) -> Step:
        status = self.context.status
        return lesson.steps[self.index].given(status.not_downloaded if status else frozenset())

    def show(self) -> None:
        step = self.step
        if step and step.show and not (self.busy or self.must_predict):
            if self.context.selection.pop("page", None):
                self.context.changed.emit()
            self._play(step.show.do, self.hurried, self._shown)

    def answer(self, given: Given) -> None:
        visit = self.visit
        if visit.given and self.marked_by is None:
            visit.given.clear()  # A prediction can be changed until its outcome is known.
        visit.asked = visit.asked or self.facts()
        visit.given.append(given)
        self._keep()
        self._nudge()

    def stop(self) -> None:
        self._script = None
        self._timer.stop()

    def _follow(self) -> None:
        if status := self.context.status:
            before, self._generation = self._generation, status.generation
            opened = self._own_data != (own_data := status.data * (status.opened == status.data))
            self._own_data = own_data
            replaced = before not in (None, status.generation) and not self.busy
            by_file = self.contents and replaced and not self._chosen
            if self.contents and (
                replaced or self._chosen == status.lesson.id or (status.training and not self.busy)
            ):
                self.show_contents(False)
            if status.lesson is not self.lesson:
                self._arrive(status)
            elif by_file or (opened and self.step and not self.busy):
                if by_file or (own_data and not self._suits_own_data(status)):
                    self._remember_guiding(False)
                self.go(self.index)
            elif (
                self.step
                and status.lesson.steps[self.index].needs
                and self.step != self._playable(status.lesson)
            ):
                self.go(self.index)  # A download has ended.
        self._nudge()

    def _suits_own_data(self, status: Status) -> bool:
        """Whether the step can go on with what was opened, and lose none of it."""
        setup = self.step.setup if self.step else ()
        replaces = any("source" in action.set and not action.when for action in setup)
        return "text" in status.run.traits and not status.run.step and not replaces

    def _arrive(self, status: Status) -> None:
        lesson, old, chosen = status.lesson, self.lesson, self._chosen
        self.lesson, self.index, self._chosen = lesson, self._last_step(lesson), ""
        self.context.step = None  # It was the last lesson's, and leaving it may bring us back to `_follow`.
        self.preferences.set("lesson", lesson.id)
        if lesson.id not in lessons():
            if lesson.id != chosen:  # Its file has just been opened, and may have been rewritten.
                self._visits = {key: each for key, each in self._visits.items() if key[0] != lesson.id}
                self.guiding = True
        elif old and lesson.id != chosen and (status.opened or status.undo or status.run.step):
            # A file has led here. It is there to be worked on, and no step may change it.
            self._remember_guiding(False)
        self.go(self.index)

    def _nudge(self) -> None:
        """Look at the facts once this round of changes is over."""
        self._news = True
        if self.step and not self._timer.isActive():
            self._timer.start()

    def _play(
        self,
        actions: Sequence[Action],
        hurried: bool,
        then: Callable[[bool], None],
        needs: Sequence[str] = (),
    ) -> None:
        self._say_acting(True)
        self._script, self._then = self._actor.play(actions, hurried, needs), then
        self._nudge()

    def _say_acting(self, on: bool) -> None:
        if self.lesson:
            self.context.client.ask(StepActs(self.lesson.id, on), lambda _: None)

    def _advance(self) -> None:
        news, self._news = self._news, False
        # Nothing signals that the last answer is in, so that is polled for. Training is left in peace.
        if not (news or self.context.settled):
            return
        try:
            if not self._script or next(self._script):
                self._timer.stop()
        except StopIteration as end:
            self._finish(end.value)
        step, status = self.step, self.context.status
        if step and step.task and status and not (self.busy or self.must_predict or self.visit.outcome):
            steady = self.context.settled or status.training
            if not steady:
                self._timer.start()
            elif evaluate(step.task.done, facts := self.facts()):
                self._conclude(facts)
        self.changed.emit()

    def _finish(self, whole: bool) -> None:
        if self._script:
            self._script = None
            self._say_acting(False)
            self._then(whole)
            self._nudge()

    def _begin(self, _: bool) -> None:
        self.context.facts.pop("by", None)
        self.visit.before = dict(self.facts()) | {"before": None}

    def _shown(self, whole: bool) -> None:
        step = self.step
        # On the reader's own data the task may be out of reach. A prediction is then told what did happen.
        predicted = step and step.question and step.question.predict
        if step and whole and not self.visit.outcome and (predicted or not step.task):
            self._conclude(self.facts())

    def _conclude(self, facts: Facts) -> None:
        self.visit.outcome = facts
        if facts.get("finished"):
            self.context.notify("")  # The step tells why training stopped.
        self._keep()

    def _keep(self) -> None:
        step, visit, facts = self.step, self.visit, self.marked_by
        if not (self.lesson and step and (question := step.question) and visit.asked and facts):
            return
        given = visit.given[-1]
        if question.choices:
            reply = plain(fill(question.choices[int(given)].text, visit.asked))
        else:
            reply = given if isinstance(given, str) else written(given, ".9g")
        answer = Answer(
            step=step.title,
            question=plain(fill(question.text, visit.asked)),
            replies=(reply,),
            right=question.mark(given, facts)[0],
            reason=plain(fill(question.reason, facts)),
        )
        keep_answer(self.preferences, self.lesson, answer)

"""Train, pause, reset, undo and the settings."""

from dataclasses import replace

from engine.api import requests
from engine.api.aside import as_job, aside
from engine.api.config import Config
from engine.api.diagnosis import Restart
from engine.api.errors import UserError
from engine.api.jobs import Job, finish
from engine.api.status import Status
from engine.api.titles import followers
from engine.experiments.creating import new_run
from engine.lab.dispatch import handles
from engine.lab.lab import Lab

MANY_WEIGHTS = 2_000_000
"""Drawing more, and keeping a first checkpoint of them, can take a tenth of a second."""


@handles(requests.GetStatus)
def status(lab: Lab, _: requests.GetStatus) -> Status | None:
    return lab.status()


@handles(requests.Train)
def train(lab: Lab, request: requests.Train) -> Job[None]:
    learners = lab.learners()
    if request.on:
        lab.experiment.data.require()
    if request.on and not learners:
        raise UserError(f"{_untrained(lab)} Add a neural model to have something to train.")
    if request.on and all(run.finished for run in learners):
        for run in learners:
            run.resume()
    lab.train(request)
    if not request.on:
        yield from _bring_scores_up_to_date(lab)


def _untrained(lab: Lab) -> str:
    pretrained = lab.experiment.run.config.pretrained
    return (
        "A pretrained model is not trained further." if pretrained else "An n-gram is counted, not trained."
    )


@handles(requests.OneUpdate)
def one_update(lab: Lab, _: requests.OneUpdate) -> Job[None]:
    lab.training = False
    for run in lab.learners():
        yield from run.update()
    yield from _bring_scores_up_to_date(lab)


def _bring_scores_up_to_date(lab: Lab) -> Job[None]:
    """The last evaluation may be many updates old, and a paused window should show the model as it is."""
    with lab.held():
        for run in lab.learners():
            yield from run.settle()


@handles(requests.Reset)
def reset(lab: Lab, _: requests.Reset) -> Job[None]:
    lab.training = False
    lesson_state, fresh = lab.current, lab.current.start
    fresh = fresh.copy() if fresh else None
    with lab.held():
        # Drawing a large model's weights takes seconds, in which the settings may change again.
        while not (fresh and fresh.same_setup(lab.experiment)):
            job = as_job(lab.experiment.reset)
            slow = any(run.slow or run.parameters > MANY_WEIGHTS for run in lab.learners())
            fresh = yield from aside("Starting afresh", job) if slow else job
            if lab.current is not lesson_state:
                return
    lab.replace(fresh, "Reset")


@handles(Restart)
def restart(lab: Lab, request: Restart) -> None:
    run = lab.neural
    restarted = new_run(run.chosen.changed(**request.changes), run.data, vectors=run.vectors)
    lab.replace(lab.experiment.with_run(restarted), "Change settings")
    lab.train(requests.Train(True))


@handles(requests.SetSpeed)
def set_speed(lab: Lab, request: requests.SetSpeed) -> None:
    lab.current.speed = request.speed
    lab.train_request = replace(lab.train_request, speed=None)


@handles(requests.Configure)
def configure(lab: Lab, request: requests.Configure) -> Job[str | None]:
    lesson_state = lab.current
    while True:
        before = lesson_state.experiment
        was = before.run.config
        experiment = yield from before.configured(request.changes, request.every_tokeniser)
        # Reading takes time. If another change landed meanwhile, make this one on top of it.
        if lesson_state.experiment is before:
            break
    if experiment is not before:
        name = Config.model_fields[next(iter(request.changes))].title
        shown = lab.current
        lab.install(lesson_state.lesson, experiment, f"Change {name}")
        if shown is not lesson_state:
            lab.show(shown)
    moved = followers(was, experiment.run.config, list(request.changes))
    return f"The recipe also changed {', '.join(moved)}. Type a value to hold it there." if moved else None


@handles(requests.SelectModel)
def select_model(lab: Lab, request: requests.SelectModel) -> None:
    lab.current.experiment = replace(lab.experiment, active=min(request.index, len(lab.experiment.runs) - 1))
    lab.show(lab.current)


@handles(requests.AddModel)
def add_model(lab: Lab, request: requests.AddModel) -> None:
    lab.replace(finish(lab.experiment.added(request.settings)), "Add model")


@handles(requests.RemoveModel)
def remove_model(lab: Lab, request: requests.RemoveModel) -> None:
    lab.replace(lab.experiment.removed(request.index), "Remove model")

"""Changing weights outside training: one by hand, or all by the update that the stepper shows."""

from operator import lt
from time import perf_counter

from engine.api.errors import UserError
from engine.api.requests import SetWeight
from engine.api.stepper import TakeUpdate
from engine.lab.dispatch import handles
from engine.lab.lab import Lab
from engine.trace.passes import Pass

LARGEST = 1e6


@handles(SetWeight)
def set_weight(lab: Lab, request: SetWeight) -> None:
    if not abs(request.value) <= LARGEST:
        raise UserError(f"A weight must lie between −{LARGEST:,.0f} and {LARGEST:,.0f}.")
    run = lab.neural
    run.data.require()
    weight = run.architecture.symbols.get(request.name)
    if weight is None or not all(map(lt, request.index, weight.shape)):
        raise UserError("The model has changed, and that weight is no longer in it.")
    if request.undoable:
        lab.before_editing(f"Edit {request.name}")
    run.trainer.own_tensors()
    for model in (run.trainer.model, run.trainer.average):
        model.symbols[request.name].data[request.index] = request.value
    run.edited()


@handles(TakeUpdate)
def take_update(lab: Lab, request: TakeUpdate) -> None:
    run = lab.neural
    one = Pass.of(run.trainer, request.options)
    lab.training = False
    lab.before_editing("Take this update")
    start = perf_counter()
    one.take_update(run.rate)
    run.seconds += perf_counter() - start
    if not run.trainer.finite():
        lab.undo()
        raise UserError(
            "This update would overflow the weights, so it was not taken. Lower the learning rate."
        )
    run.edited()

"""Changing a weight by hand."""

from operator import lt

from engine.api.errors import UserError
from engine.api.requests import SetWeight
from engine.lab.dispatch import handles
from engine.lab.lab import Lab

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

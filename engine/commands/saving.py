"""Writing models and exports."""

from engine.api import requests
from engine.api.jobs import Job
from engine.api.ngram import ExportArpa
from engine.api.sharing import GetSaving, Saving
from engine.experiments.choosing import counted_run
from engine.files.atomic import replacing
from engine.files.exports import export_arpa
from engine.files.model_file import leaves_data_out, save_model
from engine.lab.dispatch import handles
from engine.lab.lab import Lab


@handles(requests.SaveModel)
def save(lab: Lab, request: requests.SaveModel) -> Job[str]:
    experiment = lab.experiment
    with lab.held():
        yield from save_model(request.path, experiment, request.with_data)
    lab.note_saved([experiment.run])
    bare = leaves_data_out(experiment.run, request.with_data)
    return f"Saved {request.path.name}{', without its data' * bare}."


@handles(GetSaving)
def saving(lab: Lab, _: GetSaving) -> Saving:
    run = lab.experiment.run
    default, without, with_data = (leaves_data_out(run, choice) for choice in (None, False, True))
    return Saving(without and not with_data, not default)


@handles(requests.WriteFile)
def write_file(lab: Lab, request: requests.WriteFile) -> str:
    with replacing(request.path) as file:
        file.write(request.data)
    return f"Saved {request.path.name}."


@handles(ExportArpa)
def export_counts(lab: Lab, request: ExportArpa) -> Job[str]:
    title, run = counted_run(lab.experiment)
    yield from export_arpa(run, request.path)
    return f"Saved the {title} as {request.path.name}."

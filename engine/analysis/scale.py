"""Every network in the lab, by size."""

from engine.api.scale import ListNetworks, Sized
from engine.lab.choosing import titled
from engine.lab.dispatch import handles
from engine.lab.lab import Lab

EXAMPLES = {"text": "training tokens", "points": "training points", "sentences": "training sentences"}


@handles(ListNetworks)
def list_networks(lab: Lab, _: ListNetworks) -> tuple[Sized, ...]:
    found: list[Sized] = []
    for desk in lab.desks.values():
        for title, run in titled(desk.bench).items():
            experiment = run.experiment
            if "neural" in experiment.traits:
                sized = Sized(
                    name=title,
                    kind=experiment.model,
                    layers=max(len(experiment.layers), 1) if experiment.applies("layers") else 1,
                    parameters=run.parameters,
                    data=len(run.data.train),
                    data_is=EXAMPLES[experiment.kind.family],
                    source=desk.lesson.title,
                )
                found.insert(0 if run is lab.bench.run else len(found), sized)
    return tuple(found)

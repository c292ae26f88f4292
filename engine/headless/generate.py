"""nextword generate"""

from argparse import Namespace

from engine.api.options import given
from engine.api.sampling import Sampling
from engine.api.settings import checked
from engine.experiments.run import Run
from engine.headless.saved import open_run
from engine.headless.terminal import inert, note, report, wait_for
from engine.inference.predictor import Predictor, State
from engine.inference.sampling import Prompt, after, continuation


def run(arguments: Namespace) -> None:
    sampling = checked(Sampling, given(arguments, Sampling))
    saved = open_run(arguments.model)
    vocabulary = saved.corpus.vocabulary
    prompt, predictor, state = read_prompt(saved, arguments.prompt, sampling)
    tokens, pieces, spelled = [], [], []
    if not arguments.json:
        print(inert(prompt.text), end="")
    for place, (id_, _) in enumerate(continuation(predictor, vocabulary, state, sampling)):
        token, piece = prompt.add(id_)
        tokens.append(token)
        pieces.append(piece)
        spelled += [place] * (id_ == vocabulary.rare)
        if not arguments.json:
            print(inert(piece), end="", flush=True)
    result = {"prompt": prompt.text, "text": "".join(pieces), "tokens": tokens, "unseen": prompt.unseen}
    report(result | {"spelled": spelled}, arguments.json, "")
    if spelled and not arguments.json:
        note(f"Spelled out for the rare token: {' '.join(tokens[place] for place in spelled[:20])}")


def read_prompt(saved: Run, text: str, sampling: Sampling) -> tuple[Prompt, Predictor, State]:
    vocabulary = saved.corpus.vocabulary
    prompt = Prompt(vocabulary, text, sampling)
    if prompt.unseen:
        note(f"Rare or never seen in training, so read as the rare token: {' '.join(prompt.unseen[:20])}")
    predictor = wait_for(saved.predictor())
    return prompt, predictor, wait_for(after(predictor, vocabulary, prompt.ids))

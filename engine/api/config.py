"""Everything that decides a run. A setting that is left unset is chosen by the recipe."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from engine.api.catalogue import MODELS, OWN, PRETRAINED, Kind
from engine.api.settings import Frozen, Placement, checked, has, setting

Activation = Literal["step", "sigmoid", "tanh", "relu", "linear"]
Feature = Literal["x1", "x2", "x1^2", "x2^2", "x1*x2", "sin(x1)", "sin(x2)"]
Smoothing = Literal["kneser-ney", "katz", "add-k", "interpolated", "none"]
Width = Annotated[int, Field(ge=1, le=64)]
Weight = Annotated[float, Field(ge=0, le=1)]


def even_share(lambdas: Sequence[float]) -> float:
    """The weight that interpolation's orders leave for 1/|V|."""
    return round(1 - sum(lambdas), 12) + 0.0  # Adding 0 turns −0 into 0.


class Config(Frozen):
    # fmt: off
    source: str = setting(
        "stories", "Source", "The data to learn from.", "Data")
    lines: Literal["auto", "keep", "join"] = setting(
        "auto", "Lines", "keep: each line is a segment. join: hard-wrapped lines are joined into "
        "paragraphs.", "Data", "text", "advanced")
    layout: Literal["auto", "list", "running"] = setting(
        "auto", "Layout", "list: each line is a separate item, such as a name, and they are shuffled. "
        "running: each line follows on from the last, as in prose, verse or code.",
        "Data", "text", "advanced")
    encoding: str = setting(
        "auto", "Encoding", "How the file's bytes become text, such as utf-8 or cp1252.",
        "Data", "own", "advanced", max_length=40)
    noise: float = setting(
        0.1, "Noise", "How far points stray from their pattern.", "Data", "points made", live=True,
        ge=0, le=1)
    size: int = setting(
        400, "Points", "How many points to make.", "Data", "points made", live=True, ge=10, le=5000)
    classes: int = setting(
        2, "Classes", "How many classes the made points fall into.", "Data", "points made", ge=2, le=5)
    holdout: float = setting(
        0.2, "Held out", "The share of the data kept from training: half validates, half tests.",
        "Data", "own|made", "advanced", ge=0, le=0.9)
    truth: tuple[bool, bool, bool, bool] = setting(
        (False, True, True, False), "Truth table", "The targets for (0,0), (0,1), (1,0) and (1,1).",
        "Data", "points", "hidden", live=True)
    painted: tuple[tuple[float, float, float], ...] = setting(
        (), "Painted points", "Points added by hand, each as x1, x2 and its target.",
        "Data", "points", "hidden", live=True, max_length=5000)
    columns: tuple[str, ...] = setting(
        (), "Input columns", "The table's columns to use as inputs, by name or by number from 1. For a "
        "language model, the column or JSON field that holds the text.",
        "Data", "own|points|sentences", "hidden")
    numbers: tuple[str, ...] = setting(
        (), "Numbers", "Columns to read as numbers whatever they hold. Any other cell of such an input is a "
        "gap, and such a label is predicted as a number.", "Data", "points", "hidden")
    categories: tuple[str, ...] = setting(
        (), "Categories", "Columns of numbers that are only codes, to read as categories or classes.",
        "Data", "points", "hidden")
    label: str = setting(
        "", "Label column", "The table's column to predict, by name or by number from 1.",
        "Data", "points|sentences", "hidden")

    model: str = setting(
        "rnn", "Model", "The kind of model.", "Model")
    name: str = setting(
        "", "Name", "What legends call this model.", "Model", "", "hidden", live=True, max_length=40)
    pretrained: str = setting(
        "", "Pretrained", "A transformer to open and not train: hf:NAME, or a folder.", "Model", "pretrained",
        "hidden", max_length=4096)
    tokens: Literal["auto", "word", "char", "whitespace", "bpe"] = setting(
        "auto", "Tokens", "What this model predicts one of: words with punctuation split off, characters, "
        "whatever stands between spaces, or subwords from byte-pair encoding.", "Model", "text")
    min_count: int = setting(
        2, "Rare below", "Words seen fewer times than this in training share one rare token.",
        "Model", "text|sentences whole", ge=1, le=1_000_000)
    vocab_size: int = setting(
        1000, "Vocabulary", "The most subwords to learn, the 257 that spell any text included.",
        "Model", "subwords", ge=257, le=100_000)
    lowercase: bool = setting(
        False, "Fold case", "Treat “The” and “the” as one word.", "Model", "text|sentences", "advanced")
    order: int = setting(
        5, "Order", "The n of the n-gram: it sees n − 1 earlier tokens.", "Model", "counts", ge=1, le=8)
    smoothing: Smoothing = setting(
        "kneser-ney", "Smoothing", "How probability is set aside for what was never seen.",
        "Model", "counts")
    k: float = setting(
        1.0, "k", "What add-k adds to every count. 1 is Laplace smoothing.",
        "Model", "counts add-k", ge=1e-9, le=1e6)
    lambdas: tuple[Weight, ...] = setting(
        (), "Weights λ", "Interpolation's weight for each order, from the 1-gram up, such as 0.1,0.3,0.6. "
        "What they leave of 1 is shared evenly among all tokens. By default they are fitted on validation "
        "text.", "Model", "counts interpolated", max_length=8)
    window: int = setting(
        4, "Window", "How many earlier tokens the model sees.", "Model", "window", ge=1, le=32)
    embedding: int = setting(
        96, "Embedding", "The length of each word's vector.", "Model", "embeddings -attention", ge=1, le=4096)
    hidden: int = setting(
        96, "Hidden units", "The width of the hidden layer, or of a transformer's residual stream.",
        "Model", "neural text|sentences", ge=1, le=4096)
    depth: int = setting(
        1, "Depth", "How many recurrent layers or transformer blocks are stacked. Each reads the one below.",
        "Model", "text recurrent|attention", ge=1, le=24)
    heads: int = setting(
        4, "Heads", "How many heads of attention each block has. They share the width equally.",
        "Model", "attention", ge=1, le=64)
    context: int = setting(
        64, "Context", "The most tokens that attention can look back over.", "Model", "attention",
        ge=2, le=2048)
    positions: Literal["learned", "rotary", "none"] = setting(
        "learned", "Positions", "How it knows the order of tokens. learned: a vector for each place is added "
        "to the token's. rotary: queries and keys are turned by their place.", "Model", "attention")
    mlp: Literal["relu", "gelu", "squared-relu", "swiglu", "none"] = setting(
        "relu", "MLP", "The activation of each block's feed-forward layer, which is four times as wide as "
        "the stream. none leaves attention alone.", "Model", "attention", "advanced")
    norm: Literal["layer", "rms"] = setting(
        "layer", "Norm", "How a vector is brought to a standard size before each layer reads it. layer also "
        "takes away its mean.", "Model", "attention", "advanced")
    gains: bool = setting(
        True, "Gains", "Learn a scale for each number after the norm.", "Model", "attention", "advanced")
    layers: tuple[Width, ...] = setting(
        (8, 8), "Layer sizes", "The number of units in each hidden layer.", "Model", "layers",
        max_length=8)
    activation: Activation = setting(
        "tanh", "Activation", "The function that each unit applies to its weighted sum.",
        "Model", "neural -attention")
    activations: tuple[Activation, ...] = setting(
        (), "Activations", "An activation for each layer in turn, where they differ.",
        "Model", "layers", "hidden", max_length=8)
    output: Literal["auto", "sigmoid", "tanh", "relu", "linear"] = setting(
        "auto", "Output", "The output unit's activation. auto is a sigmoid for two classes, softmax for "
        "more, and linear for regression.", "Model", "layers", "advanced")
    features: tuple[Feature, ...] = setting(
        ("x1", "x2"), "Input features", "What the network is told about each point.",
        "Model", "layers", "hidden", min_length=1, max_length=7)
    negative_words: bool = setting(
        False, "Negative words", "Add a fourth fixed feature: how many words are on the negative list.",
        "Model", "lexicon")
    tied: bool = setting(
        False, "Tied weights", "Use the word vectors E as the output weights too.",
        "Model", "text neural", "advanced")
    one_hot: bool = setting(
        False, "One-hot input", "Feed each word in as a one-hot vector, with no table of word vectors.",
        "Model", "text recurrent", "advanced")
    biases: Literal["all", "hidden", "output", "none"] = setting(
        "all", "Biases", "Which layers add a bias.", "Model", "text neural", "advanced")
    direct: bool = setting(
        False, "Direct links", "Connect the word vectors straight to the output as well.",
        "Model", "window", "advanced")
    init: Literal["xavier", "he", "small", "zeros", "preset"] = setting(
        "xavier", "Start", "How the weights begin. preset uses the lesson's own weights.",
        "Model", "points")
    weights: dict[str, tuple[float, ...]] = setting(
        {}, "Preset weights", "Starting weights by name, row by row.", "Model", "points", "hidden")

    recipe: Literal["fast", "textbook", "bengio", "mikolov"] = setting(
        "fast", "Recipe", "fast reaches a good model soonest. The others follow the plain equations "
        "or the papers of 2003 and 2010.", "Training", "text neural")
    optimiser: Literal["sgd", "momentum", "adam", "rmsprop", "muon"] = setting(
        "sgd", "Optimiser", "How gradients become changes to the weights.", "Training", "neural", live=True)
    rate: float = setting(
        0.1, "Learning rate", "The size of each update.", "Training", "neural", live=True, gt=0, le=1e6)
    bptt: int = setting(
        16, "Steps back", "How many time steps the gradient travels back before it is cut off.",
        "Training", "text recurrent", ge=1, le=256)
    stop: Literal["flat", "never"] = setting(
        "flat", "Stop", "flat: stop when validation stops improving.", "Training", "neural", live=True)
    batch: int = setting(
        16, "Batch", "How many examples, or stretches of text, each update averages over.",
        "Training", "neural", "advanced", ge=1, le=8192)
    word_rate: float = setting(
        5.0, "Word rate", "Under RMSprop and Muon, the rate of a word's own weights, as a multiple of "
        "the others'.", "Training", "neural text|sentences", "advanced", gt=0, le=1000)
    samples: int = setting(
        0, "Sampled words", "How many other words each update's softmax draws. 0 uses the whole "
        "vocabulary. Reported perplexity always uses it all.", "Training", "text neural", "advanced",
        ge=0, le=100_000)
    dropout: float = setting(
        0.0, "Dropout", "The share of units zeroed at random in each update.",
        "Training", "embeddings", "advanced", live=True, ge=0, le=0.9)
    dropout_ramp: float = setting(
        0.0, "Dropout ramp", "Leave dropout off in the first epoch, when all the text is new, and raise it "
        "to its full share over this many more. 0 uses it all from the start.",
        "Training", "text neural", "advanced", live=True, ge=0, le=1000)
    weight_decay: float = setting(
        0.0, "L2 decay", "Shrinks every weight by rate × this share in each update.",
        "Training", "neural", "advanced", live=True, ge=0, le=100)
    l1: float = setting(
        0.0, "L1 penalty", "Pulls every weight towards zero by the same amount.",
        "Training", "points", "advanced", live=True, ge=0, le=100)
    clip: float = setting(
        0.0, "Clip at", "Scales down a gradient that is longer than this. 0 never clips.",
        "Training", "neural", "advanced", live=True, ge=0, le=1e6)
    average: bool = setting(
        False, "Average weights", "Predict with a running average of recent weights, which smooths "
        "out the noise of single updates.", "Training", "text neural", "advanced")
    seconds: float = setting(
        0.0, "Time limit", "Seconds to train for, validation included. The model's size and schedule "
        "suit this budget. 0 sets no limit.", "Training", "neural", "advanced", ge=0, le=1e7)
    steps: int = setting(
        0, "Update limit", "The total number of updates. 0 sets no limit.",
        "Training", "neural", "advanced", live=True, ge=0, le=10**12)
    epochs: float = setting(
        0.0, "Epoch limit", "The total number of passes over the data. 0 sets no limit.",
        "Training", "neural", "advanced", live=True, ge=0, le=1e9)
    device: Literal["auto", "cpu", "cuda", "mps"] = setting(
        "auto", "Device", "Where to compute. auto picks a GPU only where the model is large enough to gain.",
        "Training", "text neural", "advanced")
    seed: int = setting(
        0, "Seed", "Fixes every random choice, so the same seed repeats the same run.",
        "Training", "", "advanced", ge=0, lt=2**63)
    # fmt: on

    @field_validator("model")
    @classmethod
    def _known_model(cls, name: str) -> str:
        if name not in MODELS:
            raise ValueError(f"choose one of {', '.join(MODELS)}, or load your own with --plugin FILE.py")
        return name

    @model_validator(mode="after")
    def _sound_lambdas(self) -> Self:
        lambdas = self.lambdas
        if lambdas and self.applies("lambdas"):
            if len(lambdas) != self.order:
                raise ValueError(
                    f"Each order takes one weight λ, so {self.order} and not {len(lambdas)}. "
                    "Write them as in 0.1,0.3,0.6, from the 1-gram up"
                )
            if even_share(lambdas) < 0:
                raise ValueError(f"The weights λ add up to {sum(lambdas):.6g}. Make that 1 or less")
            if even_share(lambdas) + lambdas[0] < 1e-9:
                raise ValueError(
                    "The 1-gram needs a weight λ above 0, as it alone answers after an unseen context"
                )
        return self

    @model_validator(mode="after")
    def _sound_pretrained(self) -> Self:
        if self.pretrained and self.model != "transformer":
            raise ValueError('A pretrained model needs model = "transformer"')
        return self

    @model_validator(mode="after")
    def _sound_heads(self) -> Self:
        if self.applies("heads") and {"hidden", "heads"} <= self.model_fields_set:
            step = self.heads * (2 if self.positions == "rotary" else 1)
            if self.hidden % step:
                pairs = ", and rotary positions turn their numbers in pairs" * (step > self.heads)
                raise ValueError(
                    f"The {self.heads} heads share the width equally{pairs}, so Hidden units must be a "
                    f"multiple of {step}, such as {-(-self.hidden // step) * step}"
                )
        return self

    @property
    def vector_setting(self) -> str:
        """The setting that is the length of a word's vector. A transformer has one width throughout."""
        return "hidden" if "attention" in self.kind.traits else "embedding"

    @property
    def sequence_length(self) -> int:
        """The tokens in each training sequence of a running text."""
        return self.context if "attention" in self.kind.traits else self.bptt

    @property
    def kind(self) -> Kind:
        return PRETRAINED if self.pretrained else MODELS[self.model]

    @property
    def traits(self) -> frozenset[str]:
        """The model's traits; whether its data is the user's `own`, a truth `table` or `made`; whether
        its tokens are `subwords` or `whole`; and an n-gram's smoothing.
        """
        tokens = "subwords" if self.tokens == "bpe" and self.kind.family == "text" else "whole"
        data = {OWN: "own", "gate": "table"}.get(self.source, "made")
        return (
            self.kind.traits | {data, tokens} | ({self.smoothing} if "counts" in self.kind.traits else set())
        )

    @property
    def tokeniser(self) -> tuple[Any, ...]:
        """Once a recipe has filled it in: equal for models that give a text the same ids."""
        return tuple(getattr(self, name) for name in (*TOKENISER, "pretrained") if self.applies(name))

    @property
    def given(self) -> dict[str, Any]:
        """The settings that someone chose."""
        chosen = self.model_fields_set
        return {name: value for name, value in vars(self).items() if name in chosen}

    @property
    def learns(self) -> bool:
        """Whether Train trains it, unlike an n-gram or a pretrained model."""
        return self.applies("rate")

    def as_json(self) -> dict[str, Any]:
        """All the settings that apply, as `train --json` gives them."""
        return {name: value for name, value in self.model_dump(mode="json").items() if self.applies(name)}

    def changed(self, **changes: Any) -> Self:
        """A checked copy. None hands a setting back to the recipe."""
        values = {name: value for name, value in (self.given | changes).items() if value is not None}
        return checked(type(self), values)

    def with_defaults(self, **defaults: Any) -> Self:
        return self.changed(**(defaults | self.given))

    def applies(self, name: str) -> bool:
        if self.kind is PRETRAINED and PLACEMENT[name].group != "Data":
            return name in ("model", "name", "pretrained", "seed")
        return has(self.traits, PLACEMENT[name].needs)


PLACEMENT = {
    name: next(item for item in field.metadata if isinstance(item, Placement))
    for name, field in Config.model_fields.items()
}

TOKENISER = ("tokens", "min_count", "vocab_size", "lowercase")
"""Each language model has its own. Classifiers of sentences share theirs."""
SHARED = frozenset(name for name, place in PLACEMENT.items() if place.group == "Data") | {"seed", *TOKENISER}
"""The settings that decide the data, which a new model takes over from those beside it."""

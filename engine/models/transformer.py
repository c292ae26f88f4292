"""A decoder-only transformer. Its config makes it our own, GPT-2 or Llama.

Each block adds to the residual stream x: x += attention(norm x), then x += MLP(norm x). Last, z = U·norm(x).
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from engine.api.jobs import Job, Progress, finish
from engine.api.roles import Role
from engine.graph import attention as ops
from engine.graph.fused_attention import attend
from engine.graph.parameter import Dim, parameter
from engine.graph.tape import Layer, State, Tape
from engine.models.context import KeyValues, Past, Windows
from engine.models.language import Cache, LanguageConfig, LanguageModel


@dataclass(frozen=True, kw_only=True)
class TransformerConfig(LanguageConfig):
    """`hidden` is the width of the residual stream, and `embedding` must equal it."""

    depth: int
    heads: int
    context: int
    positions: str = "learned"
    norm: str = "layer"
    gains: bool = True
    mlp: str = "gelu"
    recipe: str = "textbook"
    """It decides how the weights start."""
    # Only pretrained models set the rest. 0 is the usual size.
    mlp_width: int = 0
    head_width: int = 0
    key_value_heads: int = 0
    epsilon: float = 1e-5
    rotary_base: float = 10_000.0

    @property
    def d(self) -> int:
        """The length of a head's queries, keys and values."""
        return self.head_width or self.hidden // self.heads


Angles = Tensor | None
"""(2, position, 1, head width): the cosines and sines that rotary positions turn q and k by."""


class Norm(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config = config
        width, self.operation = Dim("hidden", config.hidden), ops.normalise(config.norm, config.epsilon)
        self.γ = parameter("gains", width) if config.gains else None
        self.β = parameter("hidden biases", width) if config.gains and config.hidden_biases else None
        self.rescaling = tuple(each for each in (self.γ, self.β) if each is not None)

    def forward(self, tape: Tape, name: str, x: Tensor) -> Tensor:
        if tape.frozen and self.config.norm == "layer":
            return torch.layer_norm(x, x.shape[-1:], self.γ, self.β, self.config.epsilon)
        if not self.rescaling:
            return tape.apply(self.operation, name, x)
        return tape.apply(ops.RESCALE, name, tape.apply(self.operation, f"{name}\u0302", x), *self.rescaling)


def linear(config: TransformerConfig, role: Role, outputs: Dim, inputs: Dim, last: bool = False) -> Layer:
    """The fast recipe starts a branch's `last` layer at zero, so that each block begins by doing nothing."""
    std = inputs.size**-0.5 * ((config.recipe != "fast") / (2 * config.depth) ** 0.5 if last else 1)
    bias = parameter("hidden biases", outputs) if config.hidden_biases else None
    return parameter(role, outputs, inputs, std=std), bias


class Attention(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.count, self.width = config.heads, config.d
        self.group = self.count // (config.key_value_heads or self.count)
        """How many heads share their keys and values."""
        stream, queries = Dim("hidden", config.hidden), Dim("heads", self.count * self.width)
        keys = queries if self.group == 1 else Dim("shared heads", queries.size // self.group)
        self.norm = Norm(config)
        self.inputs = tuple(
            linear(config, "attention weights", each, stream) for each in (queries, keys, keys)
        )
        (self.W_Q, self.b_Q), (self.W_K, self.b_K), (self.W_V, self.b_V) = self.inputs
        self.W_O, self.b_O = linear(config, "attention weights", stream, queries, last=True)

    def forward(self, tape: Tape, x: Tensor, angles: Angles, past: Past | None) -> Tensor:
        Q, K, V = tape.affines(
            "QKV", self.inputs, self.norm.forward(tape, "n", x)
        )  # (position, batch, heads · d)
        if tape.stepwise:
            heads = [self.head(tape, head, Q, K, V, angles) for head in range(self.count)]
            joined = tape.apply(ops.JOIN, "O", *heads)
        else:
            joined = self.fused(tape, Q, K, V, angles, past)
        return tape.affine("a", self.W_O, joined, self.b_O, "attention output")

    def head(self, tape: Tape, head: int, Q: Tensor, K: Tensor, V: Tensor, angles: Angles) -> Tensor:
        with tape.scope(f"heads.{head}"):
            own, shared = ops.part(head, self.width), ops.part(head // self.group, self.width)
            q = tape.apply(own, "q", Q, role="queries")  # (position, batch, d)
            k = tape.apply(shared, "k", K, role="keys")
            v = tape.apply(shared, "v", V, role="values")
            if angles is not None:
                rotate = ops.rotate(angles)
                q, k = tape.apply(rotate, "q̃", q, role="queries"), tape.apply(rotate, "k̃", k, role="keys")
            scores = tape.apply(ops.SCORES, "S", q, k, role="attention scores")  # (position, batch, key)
            pattern = tape.apply(ops.ATTEND, "A", tape.apply(ops.MASK, "M", scores), role="attention pattern")
            return tape.apply(ops.WEIGH, "o", pattern, v, role="head output")

    def fused(self, tape: Tape, Q: Tensor, K: Tensor, V: Tensor, angles: Angles, past: Past | None) -> Tensor:
        """Every head in one call."""
        q, k, v = (each.view(*Q.shape[:2], -1, self.width) for each in (Q, K, V))
        if angles is not None:
            q, k = (ops.rotated(each, angles[..., None, :]) for each in (q, k))
        q, k, v = (each.permute(1, 2, 0, 3) for each in (q, k, v))  # (batch, head, position, d)
        k, v = past(k, v) if past else (k, v)
        return attend(q, k, v, tape.frozen)


class FeedForward(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        stream, units = Dim("hidden", config.hidden), Dim("units", config.mlp_width or 4 * config.hidden)
        self.norm, self.kind = Norm(config), config.mlp
        self.W_g: Tensor | None = None
        if config.mlp == "swiglu":
            self.W_g, self.b_g = linear(config, "MLP weights", units, stream)
        self.W_u, self.b_u = linear(config, "MLP weights", units, stream)
        self.W_d, self.b_d = linear(config, "MLP weights", stream, units, last=True)

    def forward(self, tape: Tape, x: Tensor) -> Tensor:
        n = self.norm.forward(tape, "r", x)
        if self.W_g is None:
            h = tape.dense("uh", self.kind, (self.W_u, self.b_u), n)  # (position, batch, units)
        else:
            u = tape.affine("u", self.W_u, n, self.b_u)
            gate = tape.activate("s", "silu", tape.affine("g", self.W_g, n, self.b_g))
            h = tape.multiply("h", gate, u, "hidden layer")
        return tape.affine("f", self.W_d, h, self.b_d, "MLP output")


class Block(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.attention = Attention(config)
        self.mlp = None if config.mlp == "none" else FeedForward(config)

    def forward(self, tape: Tape, x: Tensor, angles: Angles, past: Past | None) -> Tensor:
        with tape.scope("attention"):
            a = dropout(tape, "ã", self.attention.forward(tape, x, angles, past))
            x = tape.add("m" if self.mlp else "x", x, a, "residual stream")
        if self.mlp:
            with tape.scope("mlp"):
                x = tape.add("x", x, dropout(tape, "f̃", self.mlp.forward(tape, x)), "residual stream")
        return x


class Transformer(LanguageModel):
    Config = TransformerConfig

    def __init__(self, config: TransformerConfig, vocabulary_size: int) -> None:
        width = Dim("hidden", config.hidden)
        super().__init__(config, vocabulary_size, width, width)
        self.config, self.windows = config, Windows(config.context)
        learned = config.positions == "learned"
        self.W_pos = (
            parameter("position table", Dim("context", config.context), width, std=0.1) if learned else None
        )
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.depth))
        self.norm = Norm(config)

    def initialise(self, generator: torch.Generator) -> None:
        super().initialise(generator)
        for weight in self.weights.values():
            weight.data.add_(weight.role == "gains")
        # A normalised vector has length √width, so this keeps the first logits small.
        if (table := self.E if self.U is None else self.U) is not None:
            table.data.mul_(2 * self.config.hidden**-0.5)

    def forward(self, tape: Tape, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        """(position, batch) ids. More than the context holds are read in overlapping windows."""
        return self.windows.map(lambda ids: finish(self.window(tape, ids)), inputs), state

    def window(self, tape: Tape, ids: Tensor, kept: KeyValues | None = None) -> Job[Tensor]:
        """(position, batch, width) for ids that fit in the context, after any whose keys were `kept`."""
        x, angles = self.enter(tape, ids, kept.length if kept else 0)
        for number, block in enumerate(self.blocks):
            with tape.scope(f"blocks.{number}"):
                x = block.forward(tape, x, angles, kept and kept.of_block(number))
            yield Progress("Reading")
        with tape.scope("output"):
            return self.norm.forward(tape, "n", x)

    def enter(self, tape: Tape, ids: Tensor, first: int = 0) -> tuple[Tensor, Angles]:
        """The residual stream before the first block."""
        places = torch.arange(first, first + len(ids), device=ids.device)
        with tape.scope("input"):
            x = self.embed(tape, "e", ids, "position", "batch")
            if self.W_pos is not None:
                numbers = tape.given("i", places[:, None], "positions", "position", "batch")
                x = tape.add("x", x, tape.lookup("p", self.W_pos, numbers), "residual stream")
        rotary, d = self.config.positions == "rotary", self.config.d
        return x, ops.angles(places, d, self.config.rotary_base) if rotary else None

    def new_cache(self, start_id: int) -> Cache:
        """The ids in the present window, and their keys and values."""
        config, like = self.config, next(self.parameters())
        blocks = like.new_empty(config.depth, 2, 1, config.key_value_heads or config.heads, 0, config.d)
        return like.new_empty(0, dtype=torch.long), KeyValues(blocks)

    def read(self, tape: Tape, ids: Tensor, cache: Cache) -> tuple[Tensor, Cache]:
        return finish(self.reading(tape, ids, cache))

    def reading(self, tape: Tape, ids: Tensor, cache: Cache) -> Job[tuple[Tensor, Cache]]:
        (earlier, kept), parts = cache, []
        text = torch.cat([earlier, ids])
        if tape.stepwise:  # Its heads are worked out one by one, from the whole window.
            start, h = self.windows.start(len(text) - 1), self.forward(tape, text[:, None], ())[0]
            return h[len(earlier) :, 0], (text[start:], kept)
        if start := self.windows.start(len(text) - 1):
            # The window moves on, so the tokens that it keeps have new positions and must be read again.
            if (done := start + self.windows.overlap) > len(earlier):
                if done > self.config.context:
                    parts.append(self.forward(tape, text[:done, None], ())[0][len(earlier) :, 0])
                else:  # These just fill the present window, whose keys are at hand.
                    parts.append((yield from self.reading(tape, text[len(earlier) : done], cache))[0])
            unread, kept = text[start:], kept.extended(0, len(text) - start)
        else:
            unread, kept = ids, kept.extended(len(earlier), len(ids))
        h = yield from self.window(tape, unread[:, None], kept)
        parts.append(h[self.windows.overlap * bool(start) :, 0])
        kept.length += len(unread)
        return torch.cat(parts), (text[start:], kept)

    def reach(self, place: int) -> int:
        return place - self.windows.start(place)

    def symbol(self, name: str) -> str:
        """Blocks and heads count from 0, as the field does: `blocks.9.attention.heads.6.q` is q^9.6."""
        *scopes, letter = name.split(".")
        letter += (
            {"attention": "_a", "mlp": "_m"}[scopes[-2]] if scopes[-1:] == ["norm"] and scopes[1:] else ""
        )
        numbers = ".".join(filter(str.isdigit, scopes))
        return f"{letter}^{numbers}" if numbers else letter


def dropout(tape: Tape, name: str, x: Tensor) -> Tensor:
    mask = tape.mask(x.shape[1], x.shape[2], x.device)
    return tape.dropout(name, x, mask if mask is None else mask.expand_as(x))

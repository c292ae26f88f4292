"""A prompt and its continuation, as running text."""

from engine.api.generation import Sample, Samples
from gui import theme
from gui.widgets.token_text import Token, TokenText
from gui.wording import number

SHOWN_PROMPT = 300


def is_indented(answer: Samples) -> bool:
    """Whether any model wrote an indented line, as in source code."""
    texts = (answer.prompt + "".join(token.piece for token in sample.tokens) for sample in answer.samples)
    return any("\n  " in text or "\n\t" in text for text in texts)


def spelled_hint(answer: Samples) -> str:
    spelled = any(token.choice.rare for sample in answer.samples for token in sample.tokens)
    return "; italic: rare, so spelled" * spelled


class SampleText(TokenText):
    def show_sample(
        self, prompt: str, sample: Sample, colour: str, compared: bool = False, indented: bool = False
    ) -> None:
        """Shaded by probability, with copies underlined. Those `compared` shade only their copies."""
        tokens = []
        # Side by side there is little height, so prose runs on. Code needs its lines.
        runs_on = compared and not indented
        for written in sample.tokens:
            chance, rare = written.choice.probability, written.choice.rare
            tip = f"P({written.choice.label}) = {number(chance, 4)}"
            tip += "\nThe model chose only “some rare word”. This one was spelled for it." * rare
            text = written.piece.replace("\n", " ¶ ") if runs_on else written.piece
            shade = None if compared else theme.tint(colour, 0.03 + 0.45 * chance**0.6)
            tokens.append(Token(text, shade, tip, spelled=rare))
        for count, span in enumerate(sample.copies or ()):
            # Shades alternate, or two copies from different places would look like one long one.
            shade = theme.tint(colour, 0.16 if count % 2 else 0.3)
            note = f"These {len(span)} tokens stand word for word in the training text."
            for place in span:
                token = tokens[place]._replace(tip=f"{tokens[place].tip}\n{note}", joined=place > span.start)
                tokens[place] = token._replace(shade=shade) if compared else token._replace(underline=True)
        start = Token(prompt if len(prompt) < SHOWN_PROMPT else "…" + prompt[-SHOWN_PROMPT:], bold=True)
        ending = [Token(f" {sample.problem}", theme.colour.problem_soft)] if sample.problem else []
        self.display([start, *tokens, *ending])

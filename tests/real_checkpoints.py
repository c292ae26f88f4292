"""Real pretrained models against `transformers`. It downloads them, so it is no part of the usual tests.

python -m tests.real_checkpoints [NAME ...]
"""

import math
import random
import sys

import torch
import transformers

import nextword
from engine.analysis.attention.repeats import habits
from engine.api.attention import HeadRanking
from engine.api.jobs import finish
from engine.api.pretrained import chat
from engine.experiments.pretrained import on_its_own
from engine.pretrained.families import LONGEST_CONTEXT

TEXT = "The students opened their books and began to read. The teacher, who had arrived late, said nothing.\n"
REFERENCE = {
    "distilbert/distilgpt2": (3.4306, 1.0888),
    "openai-community/gpt2": (3.1554, 1.0015),
    "HuggingFaceTB/SmolLM2-135M": (2.9279, 0.9293),
}
"""Mean loss in nats and bits per byte, from transformers 5.27 in float32."""
KNOWN_HEADS = {
    "openai-community/gpt2": {"previous": {"L4H11"}, "induction": {"L5H5", "L6H9", "L7H10", "L5H1", "L7H2"}}
}
ODD = '"Naïve?"  she asked\tin 1905 … 你好 🙂!\n\n    x = 12345\n'
PROMPTS = (
    "The students opened their",
    "",
    "   two spaces ",
    "🙂🙂",
    ODD,
    chat("What is the capital of France?"),
)


def check(name):
    ours = nextword.load(f"hf:{name}")
    oracle = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    oracle.requires_grad_(False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def ids_of(text):
        ids, start = tokenizer.encode(text, add_special_tokens=False), oracle.config.bos_token_id
        return torch.tensor([[start] * (ids[:1] != [start]) + ids])

    if tokenizer.chat_template and "SmolLM2" in name:
        turns = [{"role": "user", "content": "Why?"}]
        assert tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True) == chat(
            "Why?"
        )
    score = ours.score(TEXT)
    found = math.log(score.perplexity), score.bits_per_byte
    print(f"{name}: loss {found[0]:.4f}, bits per byte {found[1]:.4f}")
    assert math.dist(found, REFERENCE.get(name, found)) < 0.001
    for text in (TEXT, ODD):
        loss = oracle(ids_of(text), labels=ids_of(text)).loss.item()
        assert abs(math.log(ours.score(text).perplexity) - loss) < 0.001, text

    # A little longer than the context, so that it is read in two windows.
    context, words = min(oracle.config.max_position_embeddings, LONGEST_CONTEXT), TEXT.split()
    shuffled = ids_of(" ".join(random.Random(0).choices(words, k=2 * context)))[0, 1 : context + 60]
    long = tokenizer.decode(shuffled).rstrip() + "\n"
    ids, half = ids_of(long), context // 2
    logits = torch.cat([oracle(ids[:, :context]).logits[0], oracle(ids[:, half:-1]).logits[0, half:]])
    loss, own = torch.nn.functional.cross_entropy(logits, ids[0, 1:]), math.log(ours.score(long).perplexity)
    print(f"  on {len(logits):,} tokens: loss {own:.5f} against {loss:.5f}")
    assert abs(own - loss) < 0.001

    for prompt in (*PROMPTS, long):
        ids = ids_of(prompt)[:, half * (prompt is long) :]
        written = oracle.generate(
            ids, attention_mask=torch.ones_like(ids), max_new_tokens=24, do_sample=False, pad_token_id=0
        )
        both = (
            ours.generate(prompt, length=24, temperature=0),
            prompt + tokenizer.decode(written[0, ids.shape[1] :]),
        )
        assert both[0] == both[1], both
    if name in KNOWN_HEADS:
        scores = finish(habits(finish(on_its_own(f"hf:{name}"))))
        for search, heads in KNOWN_HEADS[name].items():
            best = HeadRanking(search, scores[search], "").best(len(heads))
            print(f"  {search}:", *(f"{head} ({scores[search][head]:.2f})" for head in best))
            assert set(map(str, best)) == heads


if __name__ == "__main__":
    for each in sys.argv[1:] or REFERENCE:
        check(each)

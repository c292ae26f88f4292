"""Open a text, watch it being learned, and continue it."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.api.jobs import finish
from engine.api.lesson import lesson_named
from engine.api.requests import AddModel, OpenLesson, OpenText, SaveModel
from engine.data.builtin.stories import stories
from engine.files.model_file import load_model
from gui import theme
from gui.wording import perplexity


@pytest.fixture
def book(tmp_path):
    path = tmp_path / "my <b>book & co.txt"
    path.write_text(stories()[:30_000], "utf-8")
    return path


def continuation(user, prompt):
    view = user.view("generate")
    user.type(view.prompt, prompt)
    return view.text.toPlainText()


def test_a_saved_model_reopens_with_the_same_continuation(launch, book, tmp_path):
    user = launch("rnn", book)
    assert user.view("preview").answer.name == book.name
    user.train(lambda status: status.run.step > 60)
    history = user.status.run.history
    assert history[-1].valid.loss < history[0].valid.loss
    assert user.count(user.view("perplexity"), theme.model_colour("rnn")) > 100
    assert user.count(user.view("perplexity"), theme.model_colour("ngram"), within=40) > 100
    chart = user.view("perplexity").chart
    assert chart.frame.rect.top() > theme.px(17)  # The legend has room of its own.
    for _ in range(2):
        QTest.keyClick(chart, Qt.Key.Key_Down)
    tip = chart.spot_at(chart.pointer).tip(chart.pointer)
    assert "perplexity: " in tip and "loss: " in tip
    written = continuation(user, "The students")
    assert written.startswith("The students") and len(written.split()) > 20
    user.context.send(SaveModel(tmp_path / "model"))
    user.settle()

    again = launch("rnn", tmp_path / "model")
    assert again.status.run.step == user.status.run.step
    assert continuation(again, "The students") == written


def test_choosing_an_alternative_continues_from_there(launch):
    user = launch("rnn")
    view = user.view("generate")
    before = view.answer.samples[0].tokens
    QTest.mouseClick(view.text.viewport(), Qt.MouseButton.LeftButton, pos=view.text.centre(3))
    user.settle()
    other = next(guess for guess in before[2].alternatives if guess != before[2].choice and not guess.rare)
    user.click(view.alternatives, other.id)
    assert [token.choice for token in view.answer.samples[0].tokens[:3]] == [
        before[0].choice,
        before[1].choice,
        other,
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "does not exist"), (b"", "is empty"), (bytes(range(256)) * 9, "not plain text")],
)
def test_a_bad_file_is_named_and_nothing_is_lost(launch, tmp_path, content, cause):
    user = launch("rnn")
    user.press("One update")
    path = tmp_path / "bad.txt"
    if content is not None:
        path.write_bytes(content)
    user.window.documents.open([path])
    user.settle()
    message = user.window.workspace.banner.message
    assert message.isVisible() and cause in message.text() and "bad.txt" in message.text()
    user.press("One update")
    assert user.status.run.step == 2


def test_the_rate_changes_mid_run_but_a_new_width_starts_again_and_can_be_undone(launch):
    user = launch("rnn")
    user.press("One update")
    user.set("rate", "0,003")
    assert (user.status.run.config.rate, user.status.run.step) == (0.003, 1)
    user.set("hidden", 20)
    assert (user.status.run.config.hidden, user.status.run.step) == (20, 0)
    user.window.activateWindow()
    user.wait(user.window.isActiveWindow)
    user.window.workspace.setFocus()
    QTest.keyClick(user.window, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.settle()
    assert user.status.run.step == 1


def test_changing_the_theme_keeps_the_model(launch):
    user = launch("rnn")
    user.press("One update")
    user.window.choose_theme("dark")
    user.settle()
    assert user.count(user.window, theme.DARK.card) > 400_000
    assert user.status.run.step == 1


def test_the_top_bar_scores_the_weights_that_answer(launch, book, tmp_path):
    user = launch("rnn", book)

    def scored_afresh():
        user.context.send(SaveModel(tmp_path / "model", with_data=True))
        user.settle()
        return finish(load_model(tmp_path / "model").run.score("valid", quick=True)).loss

    user.press("One update")
    assert user.status.run.evaluation.step == 1
    assert user.status.run.score.loss == pytest.approx(scored_afresh())
    for name, value in {"hidden": 32, "dropout": 0, "weight_decay": 0, "rate": 0.02, "steps": 300}.items():
        user.set(name, value)
    user.train(lambda status: False)
    assert user.status.run.evaluation.step < 300, "it overfitted, so earlier weights are kept"
    assert user.status.run.score.loss == pytest.approx(scored_afresh())
    assert perplexity(user.status.run.score.perplexity) in [
        value.lstrip("≈ ") for _, value in user.window.transport.shown
    ]


def test_a_paused_top_bar_scores_all_the_validation_text_and_not_the_curves_sample(launch, tmp_path):
    user = launch("rnn")
    for updates in (5, 10):
        user.train_to(updates)
        user.context.send(SaveModel(tmp_path / "model", with_data=True))
        user.settle()
        whole = perplexity(finish(load_model(tmp_path / "model").run.score("valid")).perplexity)
        assert whole != perplexity(user.status.run.score.perplexity)
        assert dict(user.window.transport.shown)["Validation perplexity"] == whole


def test_an_opened_text_stays_on_offer_beside_the_built_in_ones(launch, book):
    user = launch("rnn", book)
    user.set("source", "Python reference")
    assert user.status.data != book.name
    user.set("source", book.name)
    assert user.status.data == book.name


def test_turning_to_a_page_selects_a_model_that_it_is_about(launch):
    user = launch("rnn")
    user.press("5-gram")
    user.press("Units")
    assert user.status.run.title == "RNN"
    assert user.window.workspace.cards


def test_a_tokeniser_goes_to_all_models_and_a_threshold_to_those_of_its_kind(launch, book):
    user = launch("rnn", book)
    user.context.send(AddModel({"model": "ngram", "tokens": "char"}))
    user.settle()
    user.press("Word RNN")
    user.view("preview").threshold.setValue(5)
    user.settle()
    assert [run.config.min_count for run in user.status.runs] == [5, 5, 1]

    user.set("tokens", "Subword")
    user.set("vocab_size", 320)
    assert [run.config.tokens for run in user.status.runs] == ["bpe", "word", "char"]
    user.press("Use for all models")
    assert {(run.config.tokens, run.config.vocab_size) for run in user.status.runs} == {("bpe", 320)}
    preview = user.view("preview")
    assert not preview.threshold.isVisible() and not preview.for_all.isVisible()
    assert book.read_text("utf-8").startswith("".join(token.text for token in preview.text.tokens))
    user.set("tokens", "Auto")
    assert [run.title for run in user.status.runs[:2]] == ["Word RNN", "BPE 5-gram"]
    user.set("layout", "List")
    assert {run.config.layout for run in user.status.runs} == {"list"} and not user.problems


def test_written_text_keeps_its_form_and_marks_spelled_words(launch):
    user = launch("rnn")
    code = "".join(f"if x:\n    f(n{number * 7})\n\n" for number in range(200))
    user.context.send(OpenText(code))
    user.settle()
    user.press("5-gram")
    user.context.select(page="Train")
    user.settle()
    view = user.view("generate")
    assert "if x:¶\n    f(n" in view.text.toPlainText() and ")¶\n\nif x:" in view.text.toPlainText()
    rare = [token.choice.rare for token in view.answer.samples[0].tokens]
    assert [token.spelled for token in view.text.tokens[1:]] == rare and any(rare)
    user.context.send(OpenLesson(lesson_named("compare")))
    user.settle()
    user.context.send(OpenText(code))
    user.settle()
    user.turn_to("Write")
    drafts = {panel.sample.title: panel.text.toPlainText() for panel in user.view("drafts").panels}
    assert "if x:¶\n    f(n" in drafts["5-gram"]

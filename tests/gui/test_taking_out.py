"""Pictures, tables, commands and lessons that leave the app."""

import csv
import io
import json
import shlex
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QImage, QPdfWriter
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QMenu, QWidgetItem
from shiboken6 import Shiboken

from engine.api.config import Config
from engine.api.lesson import lessons
from engine.api.numbers import on_paper
from engine.api.requests import AddModel, SaveModel
from engine.api.stepper import GetTrace, PassOptions
from engine.data.builtin.stories import stories
from engine.files.model_file import load_model
from gui import theme
from gui.answers import Answer, keep_answer, keep_notes
from gui.export import delimited
from gui.lesson_dialog import LessonDialog
from gui.views import VIEWS
from gui.widgets.painter import Painter
from main import main


@pytest.fixture
def book(tmp_path):
    path = tmp_path / "it's $HOME <i>.txt"
    path.write_text(stories()[:20_000].replace("the", "<b>&"), "utf-8")
    return path


def act(user, text):
    next(each for each in user.window.findChildren(QAction) if each.iconText().startswith(text)).trigger()
    user.settle()


def save_in_dialog(user, path):
    dialog = next(each for each in user.window.findChildren(QFileDialog) if each.isVisible())
    dialog.hide()  # A dialog on show ignores selectFile while its name box has the focus.
    dialog.selectFile(str(path))
    dialog.accept()
    user.settle()
    return path.read_bytes()


def export(user, view, choice):
    card = user.view(view).parent()
    user.press(card.export)
    menu = next(each for each in card.findChildren(QMenu) if each.isVisible())
    next(action for action in menu.actions() if action.text() == choice).trigger()
    menu.close()


def test_a_card_goes_out_as_png_svg_and_csv(launch, book, tmp_path):
    user = launch("rnn", book)
    user.train(lambda status: status.run.step > 30)

    export(user, "perplexity", "Save as PNG…")
    image = QImage.fromData(save_in_dialog(user, tmp_path / "a.png"))
    view = user.view("perplexity")
    assert view.width() <= image.width() / 2 <= view.parent().width()
    colours = {
        image.pixelColor(x, y).name() for x in range(image.width() // 2) for y in range(0, image.height(), 9)
    }
    assert theme.model_colour("rnn") in colours

    export(user, "perplexity", "Save as SVG…")
    drawing = ElementTree.fromstring(save_in_dialog(user, tmp_path / "a.svg"))
    assert "5-gram" in "".join(drawing.itertext())
    curves = [
        group
        for group in drawing.iter()
        if group.get("stroke") == theme.model_colour("rnn") and group.find("{*}path") is not None
    ]
    assert curves and all(group.get("transform").startswith("matrix(1,0,0,1,") for group in curves)
    assert drawing.find(".//{*}clipPath") is not None

    export(user, "perplexity", "Save as PDF…")
    document = save_in_dialog(user, tmp_path / "a.pdf")
    assert document.startswith(b"%PDF") and b"/FontFile" in document and b"/Subtype /Image" not in document

    export(user, "generate", "Save as SVG…")
    words = "".join(ElementTree.fromstring(save_in_dialog(user, tmp_path / "c.svg")).find("{*}g").itertext())
    assert words.strip() and not any(each in words for each in ("Another", "Temperature", "Continue"))

    export(user, "perplexity", "Save as CSV…")
    rows = list(csv.DictReader(io.StringIO(save_in_dialog(user, tmp_path / "a.csv").decode("utf-8-sig"))))
    valid = [float(row["loss"]) for row in rows if (row["model"], row["text"]) == ("RNN", "validation")]
    assert valid == [check.valid.loss for check in user.status.run.history]

    user.press("Text")
    export(user, "preview", "Save as SVG…")
    assert "<i>" in "".join(ElementTree.fromstring(save_in_dialog(user, tmp_path / "b.svg")).itertext())
    export(user, "preview", "Copy table")
    assert "&\t" in QApplication.clipboard().text()


@pytest.mark.parametrize("word", ["=1+1", "+x", "-", "@cmd", "007", "1/2", "TRUE", "Mar-1", " =A1", "'tis"])
def test_words_stay_text_in_a_spreadsheet(word):
    line = delimited([[word, "plain", "5-gram", -0.5]])
    assert next(csv.reader([line])) == [f"'{word}", "plain", "5-gram", "-0.5"]


@pytest.mark.parametrize("own", [False, True])
def test_the_copied_command_repeats_the_run(launch, book, tmp_path, capsys, own):
    user = launch("rnn", *[book] * own)
    user.set("hidden", 24)
    user.set("tied", False)
    user.train(lambda status: status.run.step > 30)
    act(user, "Copy as command")
    user.context.send(SaveModel(tmp_path / "window"))
    user.settle()
    program, *arguments = shlex.split(QApplication.clipboard().text())
    assert program == "nextword"
    assert main([*arguments, "--json", "--out", str(tmp_path / "command")]) == 0
    assert json.loads(capsys.readouterr().out)["steps"] == user.status.run.step
    one, other = (
        load_model(tmp_path / name).run.trainer.model.state_dict() for name in ("window", "command")
    )
    assert all(one[name].equal(other[name]) for name in one)


def test_an_opened_model_has_its_command(launch, book, tmp_path):
    for keeping, data in (("--with-data", book.name), ("--without-data", "DATA")):
        assert (
            main(["train", str(book), "--model=ngram", "--order=2", keeping, f"--out={tmp_path / data}.m"])
            == 0
        )
        act(launch("ngram", tmp_path / f"{data}.m"), "Copy as command")
        assert shlex.split(QApplication.clipboard().text())[2:] == [data, "--model=ngram", "--order=2"]


def test_a_report_has_the_figures_the_settings_and_the_students_words(launch, tmp_path):
    user = launch("playground")
    answer = Answer(step="One", question="Why <i>?", replies=("<script>",), right=None, reason="")
    keep_answer(user.window.preferences, user.status.lesson, answer)
    keep_notes(user.window.preferences, user.status.lesson, "My notes")
    act(user, "Save a report")
    page = save_in_dialog(user, tmp_path / "a.html").decode()
    assert page.count("<img ") == len(user.window.workspace.cards) - 1, "all but the choice of data"
    assert "<script" not in page
    assert not [each for each in Shiboken.getAllValidWrappers() if isinstance(each, QWidgetItem)]
    assert all(
        each in page for each in ("Why &lt;i&gt;?", "My notes", "4x2", "nextword train builtin:circle")
    )


def test_a_hand_out_has_every_step_and_its_blank_form_no_answer(launch, tmp_path, monkeypatch):
    user, printed, text = launch("backprop"), [], Painter.text

    def record(painter, rect, words, *rest, **more):
        if isinstance(painter.device(), QPdfWriter):
            printed.append(words)
        text(painter, rect, words, *rest, **more)

    monkeypatch.setattr(Painter, "text", record)
    traces = []
    user.context.send(
        GetTrace(PassOptions(user.context.selection.get("example", "")), whole=True), traces.append
    )
    for action, worked in (("With its answers", True), ("With blanks", False)):
        printed.clear()
        act(user, action)
        assert save_in_dialog(user, tmp_path / f"{worked}.pdf").startswith(b"%PDF")
        assert str(len(traces[0].outline.span)) in printed
        for loss in (traces[0].loss, traces[0].loss_after):
            assert any(on_paper(loss) in words for words in printed) == worked


def test_models_are_named_by_what_differs_and_the_scoreboard_has_their_settings(launch):
    user, said = launch("compare"), []
    user.context.noticed.connect(lambda text, _: said.append(text))
    user.context.send(AddModel({"model": "rnn"}))
    user.settle()
    user.set("hidden", 48)
    assert "Embedding to 48" in said[-1]
    assert [run.title for run in user.status.runs][::4] == ["RNN, hidden 128", "RNN, hidden 48"]
    head, *rows = user.view("scoreboard").table()
    row = dict(zip(head, next(row for row in rows if row[0] == "RNN, hidden 48"), strict=True))
    assert (row["hidden"], row["embedding"], row["kind"], row["order"]) == (48, 48, "rnn", None)


def test_a_saved_lesson_opens_elsewhere_with_the_same_numbers(launch, book, tmp_path, monkeypatch):
    user = launch("rnn", book)
    user.train(lambda status: status.run.step > 30)
    user.type(user.view("generate").prompt, "The students")
    act(user, "Save as lesson")
    dialog = user.window.findChild(LessonDialog)
    dialog.title.setText("My <b>own</b> lesson")
    dialog.text.setPlainText("<img src='x'> Read this.")
    hidden = dialog.settings.findItems("Hidden units", Qt.MatchFlag.MatchExactly)[0]
    hidden.setCheckState(Qt.CheckState.Unchecked)
    user.press("Save…")
    saved = save_in_dialog(user, tmp_path / "mine.nwlesson")
    assert str(tmp_path).encode() not in saved

    book.unlink()
    monkeypatch.setenv("NEXTWORD_HOME", str(tmp_path / "another machine"))
    reader = launch("rnn", tmp_path / "mine.nwlesson")
    assert reader.status.lesson.title == "My <b>own</b> lesson"
    assert "<img src='x'> Read this." in [each.text() for each in reader.window.sidebar.findChildren(QLabel)]
    assert "hidden" not in reader.window.settings.rows
    assert [run.history for run in reader.status.runs] == [run.history for run in user.status.runs]
    assert reader.view("generate").answer == user.view("generate").answer
    reader.press("One update")
    reader.press("Reset")
    assert reader.status.run.step == user.status.run.step


def test_a_lesson_can_be_written_by_hand(launch, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        'id = "rnn"\ntitle = "Mine"\nmodels = [{ model = "lstm" }]\npages = [{ include = "text" }]', "utf-16"
    )
    user = launch("rnn", path)
    assert (user.status.lesson.title, user.status.run.title) == ("Mine", "LSTM")
    assert user.status.lesson.id != "rnn"


def test_presenting_enlarges_the_type_and_escape_leaves_it(launch):
    user = launch("rnn")
    usual = user.window.transport.train.font().pixelSize()
    act(user, "Present")
    assert user.window.transport.train.font().pixelSize() > usual
    assert not user.window.sidebar.isVisible()
    act(user, "Back to")
    assert user.window.transport.train.font().pixelSize() == usual


def test_lessons_name_only_real_views_and_settings():
    for lesson in lessons().values():
        named = {
            name for page in lesson.pages for row in page.rows for key in row.views for name in key.split("|")
        }
        assert named <= VIEWS.keys(), lesson.id
        assert set(lesson.hide) <= Config.model_fields.keys(), lesson.id
        assert len(lesson.tries) <= 4 and (lesson.steps or lesson.tries), lesson.id

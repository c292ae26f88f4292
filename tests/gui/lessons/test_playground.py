from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from engine.api.requests import SetSpeed
from gui import theme
from gui.transport import readouts


def click_at(user, canvas, frame, place):
    QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=frame.point(place).toPoint())
    user.settle()


def test_the_lesson(launch):
    user = launch("playground")
    user.context.send(SetSpeed(0))
    regions, loss = user.view("regions"), user.view("loss").chart
    untrained = regions.answer.values
    user.set("steps", 200)
    user.train(lambda _: False)
    assert not regions.answer.dots.wrong.any()
    assert (
        user.count(user.view("network"), theme.colour.negative)
        > 500
        < user.count(regions, theme.colour.positive)
    )

    loss.repaint()
    click_at(user, loss, loss.frame, (0, 0.1))
    assert user.status.run.step == 0 and (regions.answer.values == untrained).all()
    assert [curve.name for curve in loss.earlier] == ["before rewinding"]
    QTest.keyClick(loss, Qt.Key.Key_Right)
    user.settle()
    assert 0 < user.status.run.step < 20

    user.click(regions.canvas, ("brush", 0))
    for x in (-0.5, 0, 0.5):
        click_at(user, regions.canvas, regions.frame, (x, 1))
    dots = regions.answer.dots
    assert np.abs(dots.at[-1] - (0.5, 1)).max() < 0.02 and dots.targets[-3:].tolist() == [0, 0, 0]

    user.click(user.view("datasets").canvas, "spirals")
    assert not user.status.run.config.painted
    user.set("layers", "16,16,16")
    user.set("steps", 600)
    user.train(lambda _: "spirals" not in " ".join(user.untried))
    assert not user.untried and not user.problems


def test_the_network_is_built_on_the_diagram(launch):
    user = launch("playground")
    network = user.view("network")
    for key in (("+", 0), ("insert", 2), ("−", 1), ("−", 1), ("feature", 4), ("unit", 0, 0)):
        user.click(network.canvas, key)
    user.click(network.canvas, ("activation", 1))
    menu = network.findChild(QMenu)
    next(action for action in menu.actions() if action.text() == "ReLU").trigger()
    menu.close()
    user.settle()
    assert network.answer.inputs == ("x₂", "x₁x₂")
    assert [(len(layer.names), layer.activation) for layer in network.answer.layers[:-1]] == [
        (5, "tanh"),
        (2, "relu"),
    ]
    user.set("activation", "Sigmoid")
    assert {layer.activation for layer in network.answer.layers} == {"sigmoid"}

    user.set("layers", "64,64,64,64,64,64,64,64")
    user.click(network.canvas, "W_5")
    user.type(network.editor, "2.5")
    assert (network.answer.layers[4].weight.values == 2.5).sum() == 1
    assert not [spot for spot in network.canvas.spots if spot.key in (("insert", 8), ("+", 0))]


def test_accuracy_stands_beside_that_of_guessing(launch):
    user = launch("playground", Path(__file__).parents[2] / "cases" / "imbalanced.csv")
    user.use_columns()
    user.train(lambda status: status.run.step >= 20)
    assert dict(user.window.transport.shown)["Validation accuracy vs guessing"].endswith("% vs 95%")
    leaky = replace(user.status.run, repeated={"valid": 0.25})
    assert readouts(leaky, leaky.score)[-1] == ("Repeats of training", "25%")


def test_the_columns_of_a_table_are_chosen(launch, tmp_path):
    rows = (f"{at % 7},{at * at % 11},{at * 0.37 + 100},{'ab'[at % 2]}" for at in range(60))
    (tmp_path / "table.csv").write_text("\n".join(["one,two,price,kind", *rows]))
    user = launch("playground", tmp_path / "table.csv")
    user.use_columns()
    columns, regions = user.view("columns"), user.view("regions")
    assert regions.slice.isVisible()
    user.choose(regions.axes[0], "price")
    assert regions.answer.plane.names[0] == "price"

    user.press(columns.change)
    user.use_columns(one="Ignored")
    assert regions.answer.plane.inputs == ("two", "price") and not regions.slice.isVisible()
    user.press(columns.change)
    user.use_columns(price="Label")
    assert (columns.label.text(), columns.inputs.text()) == ("Predicts price", "from two, kind")
    assert not regions.answer.dots.classes and abs(regions.table()[1][2] - 100) < 1e-3
    assert not user.problems

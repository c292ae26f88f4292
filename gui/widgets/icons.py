"""Icons, by their Material Design names."""

import qtawesome
from PySide6.QtGui import QIcon

from gui import theme


def icon(name: str, colour: str | None = None, scale: float = 1) -> QIcon:
    made: QIcon = qtawesome.icon(f"mdi6.{name}", color=colour or theme.colour.muted, scale_factor=scale)
    return made

"""What the window remembers between launches."""

from pathlib import Path

from PySide6.QtCore import QSettings

from engine.api.home import home

RECENT_FILES = 8


class Preferences:
    def __init__(self, folder: Path | None = None) -> None:
        self._settings = QSettings(str((folder or home()) / "preferences.ini"), QSettings.Format.IniFormat)

    def text(self, key: str, default: str = "") -> str:
        return str(self._settings.value(key, default))

    def texts(self, key: str) -> list[str]:
        return self.text(key).splitlines()

    def set(self, key: str, value: str | list[str]) -> None:
        text = value if isinstance(value, str) else "\n".join(value)
        if text != self._settings.value(key):  # Writing waits for the disk.
            self._settings.setValue(key, text)
            self._settings.sync()

    def add_recent(self, path: str) -> None:
        self.set("recent", list(dict.fromkeys([path, *self.texts("recent")]))[:RECENT_FILES])

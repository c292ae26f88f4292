"""A tree of JSON values and arrays as one safetensors file, with a format version and a checksum."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from engine.api.arrays import Plain, Tree
from engine.api.errors import UserError, out_of_memory, torch_failed
from engine.files.atomic import staged
from engine.files.migrations import migrated

FORMAT = "nextword"
VERSION = 2
ARRAY = "$array"
"""In the JSON, {"$array": name} stands for the tensor of that name."""
TREE = "tree"
"""The JSON is a tensor of bytes, because safetensors caps the size of its header."""
PLAIN = frozenset({str, int, float, bool})

Arrays = Mapping[str, NDArray[Any]]


def write_tree(path: Path, tree: Tree) -> None:
    arrays: dict[str, NDArray[Any]] = {}

    def lift(value: Any, name: str) -> Any:
        if isinstance(value, np.ndarray):
            while name in arrays:  # A key may itself hold a slash.
                name += "'"
            arrays[name] = np.require(value, value.dtype.newbyteorder("<"), "C")
            return {ARRAY: name}
        if isinstance(value, dict):
            return {key: lift(item, f"{name}/{key}") for key, item in value.items()}
        if isinstance(value, Plain):
            return value
        if isinstance(value, list | tuple) and not PLAIN.issuperset(map(type, value)):
            return [lift(item, f"{name}/{index}") for index, item in enumerate(value)]
        return value

    arrays[TREE] = np.frombuffer(json.dumps(lift(tree, "")).encode(), np.uint8)
    metadata = {"format": FORMAT, "version": str(VERSION), "sha256": _checksum(arrays)}
    with staged(path) as temporary:
        try:
            save_file(arrays, temporary, metadata)
        except SafetensorError as error:
            raise OSError(str(error).rpartition("I/O error: ")[2].partition(" (os error")[0]) from error


@contextmanager
def read_tree(path: Path) -> Iterator[Tree]:
    """The file's tree. Within the block, a missing or misshapen part is blamed on the file."""
    if not path.is_file():
        raise UserError(
            f"{path} {'is not a file' if path.exists() else 'does not exist'}. Check its name and folder."
        )
    foreign = UserError(f"{path.name} is not a Nextword model or lesson file.")
    if not is_container(path):
        raise foreign
    try:
        with safe_open(path, "np", backend="pread") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != FORMAT:
                raise foreign
            version = int(metadata["version"])
            if version > VERSION:
                raise UserError(f"{path.name} was saved by a newer Nextword. Upgrade to open it.")
            if version < 1:
                raise ValueError("there never was such a version")
            # One at a time, so that the window's thread gets its turn between them.
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
        if _checksum(arrays) != metadata["sha256"]:
            raise ValueError("its checksum does not match")
        tree = json.loads(arrays[TREE].tobytes(), object_hook=lambda item: _array_or_dict(item, arrays))
        yield migrated(tree, version)
    except UserError as problem:
        if path.name in str(problem):
            raise
        raise UserError(f"{path.name} cannot be opened. {problem}") from None
    except Exception as error:
        if out_of_memory(error) or torch_failed(error) or isinstance(error, ImportError):
            raise
        if isinstance(error, OSError):
            raise UserError(f"{path} cannot be read: {error}.") from None
        raise UserError(f"{path.name} is damaged: it was cut short or altered. Use another copy.") from error


def peek(path: Path) -> Tree:
    """The file's tree without its arrays, unchecked. It is empty if it cannot be read."""
    try:
        with safe_open(path, "np") as file:
            return dict(json.loads(file.get_tensor(TREE).tobytes()))
    except (OSError, SafetensorError, TypeError, ValueError):
        return {}


def is_container(path: Path) -> bool:
    """Whether the file begins as safetensors does: a small 64-bit length, then JSON."""
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return file.read(9)[4:] == b"\0\0\0\0{"
    except OSError:
        return False


def _array_or_dict(item: Tree, arrays: Arrays) -> Any:
    """A user's own word may be spelled like the marker."""
    name = item.get(ARRAY)
    return arrays[name] if len(item) == 1 and isinstance(name, str) and name.startswith("/") else item


def _checksum(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {list(array.shape)}\n".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()

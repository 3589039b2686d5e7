"""Imports the user's files, and tells them apart from installed packages."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

Function = Callable[..., Any]

HOOKS = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep

# What came of each import. One that failed is not tried again, since it may have had effects.
outcomes: dict[str, ModuleType | BaseException] = {}


class MistakeError(Exception):
    """A mistake of the user's that needs no traceback."""


def is_own(file: str) -> bool:
    """Whether this is a file of the project, and not of Python, of a package or of Seatrial."""
    installed = "/site-packages/" in file or "/dist-packages/" in file
    return not (installed or file.startswith(("<", STANDARD_LIBRARY, HOOKS)))


def file_of(module: object) -> str | None:
    """Read past `__getattr__`, with which a lazy module would import itself."""
    file = inspect.getattr_static(module, "__file__", None)
    return file if isinstance(file, str) else None


def is_package(name: str) -> bool:
    """Whether an import of this name gives an installed module, as it did before."""
    module = sys.modules.get(name)
    file = file_of(module)
    spec = inspect.getattr_static(module, "__spec__", None)
    return file is not None and not is_own(file) and getattr(spec, "name", None) == name


def enter(folder: str, original: str) -> None:
    """Works in a trial's copy of the spec's folder. A project that is installed as editable moves there too."""
    os.chdir(folder)
    folder = os.getcwd()
    for at, path in enumerate(sys.path):
        if (path + os.sep).startswith(original + os.sep) and is_own(path + os.sep):
            sys.path[at] = folder + path[len(original) :]


def load(file: str, folder: str) -> ModuleType:
    """Imports a file under the name by which the project's other files would, so that all get the same module."""
    path = os.path.normpath(os.path.join(folder, file))
    if path not in outcomes:
        try:
            outcomes[path] = import_path(path, folder)
        except BaseException as error:
            outcomes[path] = error
    outcome = outcomes[path]
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def import_path(path: str, folder: str) -> ModuleType:
    root, stem = os.path.split(path.removesuffix(".py"))
    names = [] if stem == "__init__" else [stem]
    while os.path.isfile(os.path.join(root, "__init__.py")) and root != os.path.dirname(root):
        root, package = os.path.split(root)
        names.insert(0, package)
    sys.path[:0] = [each for each in dict.fromkeys([root, folder]) if each not in sys.path]
    # `python FILE` finds the file's neighbours, even in a package.
    if os.path.dirname(path) not in sys.path:
        sys.path.append(os.path.dirname(path))
    sys.argv[:] = [path]
    importlib.invalidate_caches()

    for loaded in list(sys.modules.values()):
        if file_of(loaded) == path:
            return loaded
    name = ".".join(names)
    if leads_to(name, path):
        return importlib.import_module(name)
    # Another module has the name, as with a `types.py`, or a `check.py` in each of two folders.
    spec = importlib.util.spec_from_file_location(f"{stem.replace('.', '_')}_{len(outcomes)}", path)
    if spec is None or spec.loader is None:
        raise MistakeError(f"{path} is not a Python file.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def leads_to(name: str, path: str) -> bool:
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        # Finding a module imports its packages, whose own errors are the user's to see.
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        return False
    return spec is not None and spec.origin == path


def export_of(module: ModuleType, file: str, name: str | None, usual: str) -> Any:
    """What `FILE#name` names. With no name, that is the usual one for its job, or else the file's only function."""
    if hasattr(module, name or usual):
        return getattr(module, name or usual)
    functions = [
        key
        for key, value in vars(module).items()
        if inspect.isfunction(value) and value.__module__ == module.__name__ and not key.startswith("_")
    ]
    if name is None and len(functions) == 1:
        return getattr(module, functions[0])
    hint = f'Name one that it has, as in "{file}#{functions[0]}".' if functions else "It defines no function."
    raise MistakeError(f'{file} has no "{name or usual}". {hint}')

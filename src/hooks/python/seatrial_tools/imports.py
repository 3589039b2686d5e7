"""Patches a module when the agent imports it: a framework, to hook its tools, or a network library."""

from __future__ import annotations

import os
import sys
from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would slow each program's start.
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

# By the module to wait for: the package that users install, and its hook in frameworks/.
FRAMEWORKS = {
    "agents": ("openai-agents", "openai_agents"),
    "crewai": ("crewai", "crewai"),
    "langchain_core.tools.base": ("langchain-core", "langchain"),
    "pydantic_ai": ("pydantic-ai", "pydantic_ai"),
    "smolagents": ("smolagents", "smolagents"),
}


def watch() -> None:
    patches: dict[str, Callable[[ModuleType], None]] = {}
    if "SEATRIAL_TOOLS_PORT" in os.environ:
        patches.update(dict.fromkeys(FRAMEWORKS, install))
    if "SEATRIAL_CA_FILE" in os.environ:
        from . import trust

        patches.update(trust.PATCHES)
    if "SEATRIAL_PROXY_PORT" in os.environ:
        from . import proxy

        patches.update(proxy.PATCHES)
    if "SEATRIAL_CLOCK_OFFSET_MS" in os.environ:
        from . import clock

        patches.update(clock.PATCHES)
    # A .pth file runs before this does, and may have imported one.
    for name in patches.keys() & sys.modules.keys():
        patches[name](sys.modules[name])
    sys.meta_path.insert(0, PatchingFinder(patches))


class PatchingFinder:
    """Lets Python's own finders find a module, and adds its patch to the end of the import."""

    def __init__(self, patches: Mapping[str, Callable[[ModuleType], None]]) -> None:
        self._patches = patches
        # Another finder may in turn ask all the others, as those of tracing libraries do.
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._patches or name in self._finding:
            return None
        self._finding.add(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._finding.discard(name)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_hook(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:
                self._patches[name](module)

        spec.loader.exec_module = execute_and_hook  # type: ignore[method-assign]
        return spec


def install(module: ModuleType) -> None:
    package, hook = FRAMEWORKS[module.__name__]
    try:
        import_module(f"{__package__}.frameworks.{hook}").install(module)
    except Exception as error:  # The agent must run, whatever became of the names that a hook relies on.
        from .calls import report_unfit

        report_unfit(package, f"{type(error).__name__}: {error}")

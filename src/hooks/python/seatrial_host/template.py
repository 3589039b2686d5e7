"""Imports once, and forks for each trial. env/python/template.ts defines the messages."""

from __future__ import annotations

import gc
import os
import socket
import sys
from functools import partial
from importlib import import_module
from typing import NoReturn

import seatrial_tools

from . import modules
from .agent import Agent
from .certificates import defer_bundles
from .channel import Channel, Message
from .fork_safety import Import, ImportWatch, sandbox_state
from .functions import Functions
from .relay import adopt_orphans, relay
from .worker import Worker

# By this, Seatrial finds a process that has left its group. It stays that of the template.
MARK = "SEATRIAL_PROCESS"


def main() -> None:
    seatrial = Channel(int(os.environ.pop("NODE_CHANNEL_FD")))
    os.environ.pop("NODE_CHANNEL_SERIALIZATION_MODE", None)
    template: Template | None = None
    while (request := seatrial.receive()) is not None:
        # Any other message was on its way to a fork that has ended.
        if request.get("template") == "fork":
            template = template or Template(seatrial, request)
            template.fork(request)
    # The imported code's exit handlers are for its forks.
    os._exit(0)


class Template:
    def __init__(self, seatrial: Channel, first: Message) -> None:
        self._seatrial = seatrial
        # On macOS, system libraries that Python uses for proxies and look-ups crash in a fork.
        can_fork = first["forks"] and sys.platform == "linux" and os.path.isdir("/proc/self") and adopt_orphans()
        self._watch = ImportWatch(first.get("slot")) if can_fork else None
        self._known = set(sys.modules)
        self._given: dict[str, str] = first["env"]
        self._sandbox: object = None

    def fork(self, request: Message) -> None:
        if self._sandbox is not None and self._sandbox != sandbox_state():
            self._retire()
        if self._watch is None:
            self._serve_alone(request)
        self._set_variables(request["env"])
        self._import(self._watch, request)
        self._sandbox = sandbox_state() if request.get("confined") else None

        # Otherwise each fork's first collection would touch, and so copy, all that has been imported.
        gc.freeze()
        ours, theirs = socket.socketpair()
        pid = os.fork()
        if pid == 0:
            ours.close()
            os.close(self._seatrial.fileno())
            self._watch.renew()
            defer_bundles()
            self._serve(Channel(theirs.detach()), request)
        theirs.close()
        self._seatrial.send(template="forked")
        with ours:
            relay(self._seatrial, Channel(ours.fileno()), pid)

    def _import(self, watch: ImportWatch, request: Message) -> None:
        if request.get("agent"):
            modules.enter(request["cwd"], request["specDir"])
        if request["importsOwn"] and not watch.imports:
            file = request["agent"]["file"]
            if hazard := watch.run(None, self._given, partial(modules.load, file, os.getcwd())):
                if hazard != "failed":
                    print(f"seatrial: {file} will run anew in each trial, since its import {hazard}.", file=sys.stderr)
                self._serve_alone(request)
        for name in request["packages"]:
            self._known.add(name)
            if name not in sys.modules and watch.run(name, self._given, partial(import_module, name)):
                self._retire(watch.imports[-1])
        for each in watch.imports:
            if self._is_stale(each, request["changed"]):
                self._retire(each)

    def _is_stale(self, seen: Import, changed: dict[str, str | None]) -> bool:
        """Whether it read a variable that has another value in this trial, or that the user's code sets before it."""
        return any(
            value != self._given.get(name)
            or (seen.package and changed.get(name, value) not in (value, os.getenv(name)))
            for name, value in seen.variables.items()
        )

    def _set_variables(self, given: dict[str, str]) -> None:
        """Changes only what differs from the last trial, so what an import has set stays."""
        for name in {*given, *self._given} - {MARK}:
            if name not in given:
                os.environ.pop(name, None)
            elif given[name] != self._given.get(name):
                os.environ[name] = given[name]
        self._given = given
        seatrial_tools.read_settings()

    def _retire(self, unfit: Import | None = None) -> NoReturn:
        """Has Seatrial start another template, which leaves out that import."""
        self._seatrial.send(template="retired", own=bool(unfit and not unfit.package), package=unfit and unfit.package)
        os._exit(0)

    def _serve_alone(self, request: Message) -> NoReturn:
        """This process has served no trial yet, so it is as good as a new one."""
        self._seatrial.send(template="alone")
        self._serve(self._seatrial, request)

    def _serve(self, channel: Channel, request: Message) -> NoReturn:
        folder = os.path.realpath(request["cwd"])
        if not modules.outcomes:
            modules.enter(request["cwd"], request["specDir"])
        # It would land in the user's folder, or count as something that a trial left in the sandbox.
        sys.dont_write_bytecode = True
        worker = Worker(channel, folder, self._known, dict(self._given))
        if agent := request.get("agent"):
            Agent(worker, agent["file"], agent.get("name"))
        else:
            Functions(worker)
        worker.serve()

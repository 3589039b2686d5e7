"""Seatrial's way into tau2, run by the Python in which the user has installed it.

    bridge.py tasks DOMAIN TASK_SET [SPLIT] prints the tasks
    bridge.py serve DOMAIN                  prints a port, where each connection is one trial

Importing tau2 takes seconds, so it is done once, and each trial is a fork. Both sides write lines of JSON. Tasks and
arguments travel as JSON text, since JavaScript would turn 2.0 into 2, and tau2 compares states by their text.
"""

from __future__ import annotations

import json
import socketserver
import sys
from collections.abc import Iterator

# tau2 prints as it loads, and standard output is for our replies.
output, sys.stdout = sys.stdout, sys.stderr

from tau2.data_model.message import AssistantMessage, Message, ToolCall, UserMessage  # noqa: E402
from tau2.data_model.tasks import Task  # noqa: E402
from tau2.environment.environment import Environment  # noqa: E402
from tau2.environment.toolkit import ToolKitBase, ToolType  # noqa: E402
from tau2.evaluator.evaluator_action import ActionEvaluator  # noqa: E402
from tau2.evaluator.evaluator_communicate import CommunicateEvaluator  # noqa: E402
from tau2.evaluator.evaluator_env import EnvironmentEvaluator  # noqa: E402
from tau2.orchestrator.orchestrator import DEFAULT_FIRST_AGENT_MESSAGE  # noqa: E402
from tau2.registry import registry  # noqa: E402
from tau2.user.user_simulator import UserSimulator  # noqa: E402
from tau2.user.user_simulator_base import OUT_OF_SCOPE, STOP, TRANSFER  # noqa: E402
from tau2.utils import DATA_DIR  # noqa: E402

Rows = dict[tuple[str, object], object]


def only_reads(toolkit: ToolKitBase, name: str) -> bool:
    return not toolkit.tool_mutates_state(name) and toolkit.tool_type(name) != ToolType.WRITE


def mutates(environment: Environment, name: str) -> bool:
    toolkits = [each for each in (environment.tools, environment.user_tools) if each and each.has_tool(name)]
    return any(toolkit.tool_mutates_state(name) for toolkit in toolkits)


def list_tasks(domain: str, task_set: str, split: str = "") -> object:
    environment = registry.get_env_constructor(domain)()
    load = registry.get_tasks_loader(task_set)
    # Some sets have no splits, and take no such argument.
    tasks = load(task_split_name=split) if split else load()
    return {"dataDir": str(DATA_DIR.resolve()), "tasks": [describe_task(task, environment) for task in tasks]}


def describe_task(task: Task, environment: Environment) -> object:
    criteria = task.evaluation_criteria
    actions = (criteria and criteria.actions) or []
    instructions = task.user_scenario.instructions
    return {
        "id": task.id,
        "reason": getattr(instructions, "reason_for_call", instructions),
        "json": task.model_dump_json(exclude_none=True),
        "hasHistory": bool(task.initial_state and task.initial_state.message_history),
        "basis": [part.value for part in criteria.reward_basis] if criteria else [],
        "toSay": (criteria and criteria.communicate_info) or [],
        "toJudge": (criteria and criteria.nl_assertions) or [],
        "changesState": any(mutates(environment, action.name) for action in actions),
        "actions": [
            {"name": action.name, "arguments": json.dumps(action.arguments), "by": action.requestor}
            for action in actions
        ],
    }


def rows_of(environment: Environment) -> Iterator[tuple[tuple[str, object], object]]:
    """The agent's database, by table and key. A field that is no table is one row."""
    for table, content in environment.tools.db.model_dump(mode="json").items():
        if isinstance(content, list):
            yield from (((table, at), row) for at, row in enumerate(content))
        elif isinstance(content, dict) and all(isinstance(row, dict) for row in content.values()):
            yield from (((table, key), row) for key, row in content.items())
        else:
            yield (table, None), content


class Trial:
    """One task's environment, and the calls that have reached it."""

    def __init__(self, domain: str, task: str) -> None:
        self.construct = registry.get_env_constructor(domain)
        self.task = Task.model_validate_json(task)
        self.environment = self.construct()
        start = self.task.initial_state
        self.environment.set_state(
            initialization_data=start and start.initialization_data,
            initialization_actions=start and start.initialization_actions,
            message_history=[],
        )
        self.trajectory: list[Message] = []

    def describe(self) -> object:
        environment = self.environment
        user_tools = environment.get_user_tools(include=self.task.user_tools) if environment.user_tools else []
        user = UserSimulator(llm="none", instructions=str(self.task.user_scenario), tools=user_tools or None)
        return {
            "policy": environment.get_policy(),
            "tools": [
                {**tool.openai_schema["function"], "readOnly": only_reads(environment.tools, tool.name)}
                for tool in environment.get_tools()
            ],
            "user": {
                "instructions": user.system_prompt,
                "greeting": DEFAULT_FIRST_AGENT_MESSAGE.content,
                "stops": [STOP, TRANSFER, OUT_OF_SCOPE],
                "tools": [tool.openai_schema["function"] for tool in user_tools],
            },
        }

    def call(self, name: str, arguments: str, by: str) -> object:
        call = ToolCall(id=str(len(self.trajectory)), name=name, arguments=json.loads(arguments), requestor=by)
        watched = by == "assistant" and mutates(self.environment, name)
        before: Rows = dict(rows_of(self.environment)) if watched else {}
        reply = self.environment.get_response(call)
        after: Rows = dict(rows_of(self.environment)) if watched else {}
        sender = AssistantMessage if by == "assistant" else UserMessage
        self.trajectory += [sender(role=by, tool_calls=[call]), reply]
        changes = [
            {"type": "row", "target": key[0], "before": before.get(key), "after": after.get(key)}
            for key in {**before, **after}
            if before.get(key) != after.get(key)
        ]
        return {"content": reply.content or "", "isError": reply.error, "changes": changes}

    def reward(self, part: str, replies: list[str]) -> object:
        """One part of tau2's reward, and what it found missing."""
        if part == "state":
            info = EnvironmentEvaluator.calculate_reward(self.construct, self.task, self.trajectory)
            wrong = any(basis.value == "DB" and not value for basis, value in (info.reward_breakdown or {}).items())
            missing = ["the database that the reference actions give"] if wrong else []
            missing += [check.env_assertion.func_name for check in info.env_assertions or [] if not check.met]
        elif part == "actions":
            info = ActionEvaluator.calculate_reward(self.task, self.trajectory)
            missing = [check.action.get_func_format() for check in info.action_checks or [] if not check.action_match]
        else:
            said = [AssistantMessage(role="assistant", content=text) for text in replies]
            info = CommunicateEvaluator.calculate_reward(self.task, said)
            missing = [json.dumps(check.info) for check in info.communicate_checks or [] if not check.met]
        return {"reward": info.reward, "missing": missing}


def serve(domain: str) -> None:
    registry.get_env_constructor(domain)

    class Connection(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            for line in self.rfile:
                request = json.loads(line)
                try:
                    method = request.pop("method")
                    if method == "start":
                        self.trial = Trial(domain, **request)
                        method, request = "describe", {}
                    reply = {"result": getattr(self.trial, method)(**request)}
                except Exception as error:
                    reply = {"error": f"{type(error).__name__}: {error}"}
                self.wfile.write(f"{json.dumps(reply)}\n".encode())

    class Server(socketserver.ForkingTCPServer):
        # Seatrial's "concurrency" is the limit.
        max_children = request_queue_size = 4096

    with Server(("127.0.0.1", 0), Connection) as server:
        print(server.server_address[1], file=output, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    if sys.argv[1] == "tasks":
        json.dump(list_tasks(*sys.argv[2:]), output)
    else:
        serve(sys.argv[2])

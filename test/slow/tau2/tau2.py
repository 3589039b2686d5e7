"""A stand-in for the tau2 package, which tests may not install. It has the names that the bridge uses, and one domain.

bench/benchmarks/tau2 checks the bridge against the real package.
"""

import json
import os
import sys
from enum import Enum
from pathlib import Path
from types import SimpleNamespace as Record

__path__ = []
for name in """data_model data_model.message data_model.tasks environment environment.environment environment.toolkit
evaluator evaluator.evaluator_action evaluator.evaluator_communicate evaluator.evaluator_env orchestrator
orchestrator.orchestrator registry user user.user_simulator user.user_simulator_base utils""".split():  # noqa: SIM905
    sys.modules[f"tau2.{name}"] = sys.modules[__name__]

print("tau2 greets as it loads")
DATA_DIR = Path(os.environ["TAU2_DATA_DIR"])
DEFAULT_FIRST_AGENT_MESSAGE = Record(content="Hello, shop here.")
STOP, TRANSFER, OUT_OF_SCOPE = "[stop]", "[transfer]", "[other]"
AssistantMessage = UserMessage = Message = ToolCall = Record
ToolType = Enum("ToolType", "READ WRITE")
Basis = Enum("Basis", {name: name for name in ("DB", "ACTION", "COMMUNICATE", "NL_ASSERTION")})


class Task:
    def __init__(self, given):
        self.given, self.id, self.initial_state, self.user_tools = given, given["id"], None, None
        self.user_scenario = Record(instructions=given["wish"])
        self.evaluation_criteria = Record(
            actions=[Record(name=name, arguments=arguments, requestor=by) for by, name, arguments in given["actions"]],
            reward_basis=list(Basis)[:1] + [Basis[name] for name in given.get("basis", [])],
            communicate_info=given.get("say"),
            nl_assertions=given.get("judge"),
        )

    def model_dump_json(self, exclude_none):
        return json.dumps(self.given)

    @classmethod
    def model_validate_json(cls, text):
        return cls(json.loads(text))


class ToolKitBase:
    def __init__(self, data, reads, writes):
        self.db = Record(model_dump=lambda mode: json.loads(json.dumps(data)))
        self.functions, self.writes = {**reads, **writes}, writes

    def has_tool(self, name):
        return name in self.functions

    def tool_mutates_state(self, name):
        return name in self.writes

    def tool_type(self, name):
        return ToolType.WRITE if name in self.writes else ToolType.READ

    def listed(self):
        about = {"description": "A tool.", "parameters": {"type": "object"}}
        return [Record(name=name, openai_schema={"function": {"name": name, **about}}) for name in self.functions]


class Environment:
    def __init__(self, domain):
        self.data = {"accounts": {"ann": {"credit": 0}}, "phone": []}
        accounts, phone = self.data["accounts"], self.data["phone"]

        def credit(name, amount):
            accounts[name]["credit"] += amount
            return accounts[name]

        self.tools = ToolKitBase({"accounts": accounts}, {"look": lambda name: accounts[name]}, {"credit": credit})
        own = {"reboot": lambda: phone.append("rebooted") or "It is on again."}
        self.user_tools = ToolKitBase(phone, {}, own) if domain == "phones" else None

    def set_state(self, **_):
        pass

    def get_policy(self):
        return "Credit only once."

    def get_tools(self):
        return self.tools.listed()

    def get_user_tools(self, include):
        return self.user_tools.listed()

    def get_response(self, call):
        toolkit = self.user_tools if call.requestor == "user" else self.tools
        try:
            result = toolkit.functions[call.name](**call.arguments)
        except Exception as error:
            return Record(content=f"Error: {error}", error=True)
        return Record(content=result if isinstance(result, str) else json.dumps(result), error=False)


class EnvironmentEvaluator:
    @staticmethod
    def calculate_reward(construct, task, trajectory):
        def state_after(calls):
            environment = construct()
            for call in calls:
                environment.get_response(call)
            return json.dumps(environment.data)

        made = [call for message in trajectory for call in getattr(message, "tool_calls", [])]
        reward = float(state_after(made) == state_after(task.evaluation_criteria.actions))
        return Record(reward=reward, reward_breakdown={Basis.DB: reward}, env_assertions=None)


class CommunicateEvaluator:
    @staticmethod
    def calculate_reward(task, said):
        wanted = task.evaluation_criteria.communicate_info
        checks = [Record(info=info, met=any(info in message.content for message in said)) for info in wanted]
        return Record(reward=float(all(check.met for check in checks)), communicate_checks=checks)


class ActionEvaluator:
    pass


class UserSimulator:
    def __init__(self, llm, instructions, tools):
        self.system_prompt = f"Play a customer. {instructions}"


def tasks_of(task_set):
    return lambda: [Task(each) for each in json.loads((DATA_DIR / f"tau2/{task_set}.json").read_text())]


registry = Record(get_env_constructor=lambda domain: lambda: Environment(domain), get_tasks_loader=tasks_of)

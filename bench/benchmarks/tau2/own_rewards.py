"""Prints each task's reference actions, and the state reward that tau2 alone gives for them and for no action."""

import json
import sys

from tau2.data_model.message import AssistantMessage, ToolCall, UserMessage
from tau2.evaluator.evaluator_env import EnvironmentEvaluator
from tau2.registry import registry

domain, task_set = sys.argv[1:]
construct = registry.get_env_constructor(domain)


def trajectory_of(task):
    environment = construct()
    start = task.initial_state
    environment.set_state(start and start.initialization_data, start and start.initialization_actions, [])
    for action in task.evaluation_criteria.actions:
        call = ToolCall(id=action.action_id, name=action.name, arguments=action.arguments, requestor=action.requestor)
        sender = UserMessage if action.requestor == "user" else AssistantMessage
        yield sender(role=action.requestor, tool_calls=[call])
        yield environment.get_response(call)


rows = {
    task.id: {
        "actions": [action.model_dump() for action in task.evaluation_criteria.actions],
        "solution": EnvironmentEvaluator.calculate_reward(construct, task, list(trajectory_of(task))).reward,
        "idle": EnvironmentEvaluator.calculate_reward(construct, task, []).reward,
    }
    for task in registry.get_tasks_loader(task_set)()
}
json.dump(rows, sys.stdout)

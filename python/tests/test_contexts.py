import shutil
from pathlib import Path

import seatrial
from conftest import WriteSpec


def test_each_function_gets_just_the_fields_of_its_declared_type(spec: WriteSpec) -> None:
    for name in ("typed_project.py", "declared_types.py"):
        shutil.copy(Path(__file__).with_name(name), name)
    module = "./typed_project.py#"
    spec(
        agent={"module": module + "agent", "env": {"SHOP_URL": "${shop.url}"}, "monitor": module + "monitor"},
        services={
            "llm": {"type": "model", "script": module + "script"},
            "shop": {"type": "http", "module": module + "service"},
            "db": {"type": "sqlite"},
        },
        tasks=[{"input": "Look.", "expect": [{"module": module + "check"}, {"module": module + "async_check"}]}],
    )
    result = seatrial.run(probe=False)
    assert result, (result.errors, result.examples)
    assert result.trials.passed == 2

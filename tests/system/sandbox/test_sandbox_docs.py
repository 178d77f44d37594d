import re
from pathlib import Path


def test_the_manuals_example_runs(capsys):
    manual = (Path(__file__).parents[3] / "docs/reference/sandbox.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out.startswith("Amended the notional of leg")

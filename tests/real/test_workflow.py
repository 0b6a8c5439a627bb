import re
import subprocess
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "bisect-ci.md"


def actionlint(workflow):
    return subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)


def test_the_manuals_workflow_passes_actionlint():
    (workflow,) = re.findall(r"```yaml\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    linted = actionlint(workflow)
    assert (linted.returncode, linted.stdout) == (0, "")
    assert "planned" in actionlint(workflow.replace("needs.plan.outputs.matrix", "needs.plan.outputs.planned")).stdout

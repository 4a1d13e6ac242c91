"""The manual's examples run as written, and its links lead somewhere."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]

pytestmark = pytest.mark.only("duckdb")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def follow(steps, folder):
    """Runs commands and programs, writes the blocks that start with a file's name, and gives the output."""
    script = ["set -e"]
    for language, text in steps:
        if language == "sh":
            script.append(text)
        elif language == "python":
            script.append(f"python - <<'END'\n{text}END")
        else:
            script.append(f"cat > {text.split()[1]} <<'END'\n{text}END")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    run = subprocess.run(
        ["bash", "-c", "\n".join(script)], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def test_the_readme(tmp_path):
    _, meta, training_set, lookup, install = blocks("README.md")
    start = re.search(r"(dbt-feature-store init .*) && dbt build", install[1])[1]
    printed = follow([("sh", start), meta, training_set, ("sh", "dbt build"), lookup], tmp_path)
    assert re.search(r"\{'spent_1h': [\d.]+, 'spent_7d': [1-9][\d.]+\}", printed)


def test_the_tutorial(tmp_path):
    printed = follow(blocks("docs/tutorial.md"), tmp_path)
    assert "chance of a return: 0." in printed
    assert "20001" in printed


def test_the_dataframe_quick_start():
    exec(blocks("docs/python.md")[1][1], {})


def test_the_added_aggregation_survives_a_restart(tmp_path):
    [example] = re.findall(r"```python\n(.*?) *```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    use = """
        from dbt_feature_store import Entity, Feature, FeatureEngine

        for x in (3, 10):
            with FeatureEngine() as fe:
                fe.register(Feature("range", Entity("user", "k"), "range", on="x"))
                print(fe.update({"k": 1, "ts": "2024-01-01", "x": x})["user"]["range"])
    """
    program = textwrap.dedent(example) + textwrap.dedent(use)
    assert follow([("python", program)], tmp_path).split() == ["0.0", "7.0"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], anchor

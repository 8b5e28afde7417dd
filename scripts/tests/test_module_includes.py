"""The check of the harness's layout, on a small tree of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / ".ci/module-includes"
TABLE = """## The modules of the harness
| `low` | text | Nothing |
| `middle` | text | `low` |
| `high` | text | `middle` |
"""


def check(root: Path, files: dict[str, str], table: str = TABLE) -> tuple[int, str]:
    headers = {f"harness/{module}/a.h": "" for module in ("low", "middle", "high")}
    for name, text in {"docs/adding-a-case.md": table, **headers, **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    done = subprocess.run([sys.executable, CHECK, root], capture_output=True, check=False)
    return done.returncode, done.stderr.decode()


def test_a_module_may_include_what_its_row_may(tmp_path: Path) -> None:
    assert check(tmp_path, {"harness/high/b.cpp": '#include "low/a.h"'}) == (0, "")


@pytest.mark.parametrize("header", ['"high/a.h"', "<high/a.h>", '"../../high/a.h"'])
def test_an_include_against_the_table_fails(tmp_path: Path, header: str) -> None:
    status, said = check(tmp_path, {"harness/low/part/b.cpp": f"\n#include {header}"})
    assert status == 1 and "b.cpp:2: low may not include high" in said


def test_a_module_without_a_row_fails(tmp_path: Path) -> None:
    status, said = check(tmp_path, {"harness/new/a.h": ""})
    assert status == 1 and "new needs" in said


def test_a_cycle_in_the_table_fails(tmp_path: Path) -> None:
    status, said = check(tmp_path, {}, TABLE.replace("Nothing", "`high`"))
    assert status == 1 and "names high" in said

"""The example, run by pytest as its reader would run it."""

import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[3] / "examples/bridge/test_generate.py"


def run_pytest(file: Path) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", file]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_right_loop_passes() -> None:
    assert run_pytest(EXAMPLE).returncode == 0


def test_a_failure_prints_the_whole_report(tmp_path: Path) -> None:
    broken = tmp_path / "test_broken.py"
    broken.write_text(EXAMPLE.read_text().replace("    yield held\n", ""))
    pytest = run_pytest(broken)
    assert pytest.returncode == 1
    for line in ("What was held back must be released at the cap.", "Replay: ", "Reached: "):
        assert line in pytest.stdout

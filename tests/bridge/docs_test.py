"""docs/bridge.md shows what really happens, and the Python client knows the C++ names."""

import json
import os
import re
import subprocess
import unittest
from pathlib import Path

import test_generate
import tokenstop_harness

PAGE = (Path(__file__).parents[2] / "docs/bridge.md").read_text()


def block(language: str) -> str:
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


class Page(unittest.TestCase):
    def test_the_python_is_the_example_and_passes(self) -> None:
        self.assertTrue(Path(test_generate.__file__).read_text().endswith(block("python")))
        test_generate.test_generate()

    def test_the_exchange(self) -> None:
        lines = block("text").replace("\n ", " ").splitlines()
        sent = "".join(line[2:] + "\n" for line in lines if line.startswith(">"))
        shown = [json.loads(line[2:]) for line in lines if line.startswith("<")]
        output = subprocess.check_output(os.environ["TOKENSTOP_BRIDGE"], input=sent, text=True)
        *replies, report = map(json.loads, output.splitlines())
        self.assertEqual(replies, shown[:-1])
        self.assertEqual({key: report[key] for key in shown[-1]}, shown[-1])

    def test_the_names_are_those_of_the_enums(self) -> None:
        command = [os.environ["TOKENSTOP_BRIDGE"], "--python-names"]
        names = subprocess.check_output(command, text=True)
        self.assertIn(f"# fmt: off\n{names}# fmt: on", Path(tokenstop_harness.__file__).read_text())


if __name__ == "__main__":
    unittest.main()

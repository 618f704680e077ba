"""Every example in the README and the manual runs, and prints what the page shows.

A page's blocks run in order, in a scratch folder that holds `photo.png` and `photo.jpg`:

- `pycon` is a doctest, and `python` is run, along with any `test_` function that it defines.
- In `console` and `sh`, each `asymreg` command is run, and held to the output shown below it.
  A command that is shown with no output must succeed. Set-up commands are left to `.ci/run`.
- Any other block whose first line is a comment such as `# claims.toml` is saved under that name.

In shown output, `...` stands for any text, and all white space is alike.
"""

import doctest
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from matplotlib import pyplot
from skimage import data

from asymreg import images

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
FENCE = re.compile(r"^( *)```(\w+)\n(.*?)^\1```$", re.M | re.S)
COMMAND = {
    "console": re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M),
    "sh": re.compile(r"^((?:.*\\\n)*.+)\n()", re.M),
}
RUNNABLE = re.compile(r"(?:uv run )?((?:asymreg|python -m asymreg|python -c|cat|ls)\b.*)", re.S)


def run_command(command, shown):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=True,
        env=os.environ | {"PATH": path, "PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    statuses = {0} if not shown.strip() else {2} if "Error:" in shown else {0, 1, 3}
    report = f"$ {command}\n{done.stdout}\nexit status {done.returncode}; the page shows:\n{shown}"
    assert done.returncode in statuses, report
    assert not shown.strip() or doctest.OutputChecker().check_output(shown, done.stdout, FLAGS), (
        report
    )


def run_doctest(source, names, page, line):
    test = doctest.DocTestParser().get_doctest(source, names, page.name, str(page), line)
    failures = []
    doctest.DocTestRunner(optionflags=FLAGS, verbose=False).run(
        test, out=failures.append, clear_globs=False
    )
    assert not failures, "".join(failures)
    names.update(test.globs)


def run_script(source, names, page, line):
    before = dict(names)
    exec(compile("\n" * line + source, page, "exec"), names)
    for name, value in list(names.items()):
        if name.startswith("test_") and before.get(name) is not value:
            value()


def run_page(page):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in FENCE.finditer(text):
        language, source = block[2], textwrap.dedent(block[3])
        line = text.count("\n", 0, block.start(3))
        if language == "pycon":
            run_doctest(source, names, page, line)
        elif language == "python":
            run_script(source, names, page, line)
        elif language in COMMAND:
            for command, shown in COMMAND[language].findall(source):
                if runnable := RUNNABLE.fullmatch(command):
                    run_command(runnable[1], shown)
        elif name := re.match(r"# ([\w-]+\.\w+)\n", source):
            Path(name[1]).write_text(source, encoding="utf-8")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("photo.png", "photo.jpg"):
        images.write(name, data.camera()[64:320, 128:384])
    yield tmp_path
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_print_what_it_shows(page, scratch):
    run_page(page)


@pytest.mark.parametrize(
    "block",
    [
        "```pycon\n>>> 1 + 1\n3\n```",
        "```python\ndef test_it():\n    assert 1 + 1 == 3\n```",
        "```console\n$ asymreg --version\nsomething else\n```",
        "- In a list:\n\n  ```sh\n  uv run asymreg \\\n    nonsense\n  ```",
    ],
)
def test_a_wrong_example_is_caught(block, scratch):
    (scratch / "page.md").write_text(block + "\n")
    with pytest.raises(AssertionError):
        run_page(scratch / "page.md")

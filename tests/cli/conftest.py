import json

import pytest
from click.testing import CliRunner

from asymreg.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run `asymreg` in a scratch folder, and insist on an exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), prog_name="asymreg")
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def record(run):
    """What a command prints with `--json`, which must be all that it prints."""
    return lambda *arguments, **options: json.loads(run(*arguments, "--json", **options).stdout)

"""Runs the command line in this process, through its real entry point."""

import json
import sys
from typing import NamedTuple

import pytest

from nodebudget.cli.main import main


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def data(self):
        return json.loads(self.out)

    @property
    def refusal(self):
        assert (self.status, self.err.count("\n")) == (2, 1), self
        return self.err


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["nodebudget", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Done(ended.value.code or 0, *capsys.readouterr())

    return run

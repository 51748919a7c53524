import io
import sys

import dask.dataframe as dd
import pandas as pd
import pytest

from lrstats import logit
from lrstats.engine import progress

DATA = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6] * 10, "y": [0, 1, 0, 0, 1, 1] * 10})


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def screen(self):
        """The lines as they would be seen, after carriage returns."""
        lines = []
        for text in self.getvalue().split("\n"):
            line = ""
            for stroke in text.split("\r"):
                line = stroke + line[len(stroke) :]
            lines.append(line.rstrip())
        return lines


def watch(monkeypatch, stream, delay=0):
    monkeypatch.setattr(progress, "DELAY", delay)
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    return stream


@pytest.mark.parametrize("data", [DATA, dd.from_pandas(DATA, 3)], ids=["memory", "dask"])
def test_the_bar_leaves_nothing_behind(data, monkeypatch, capsys):
    terminal = watch(monkeypatch, Terminal())
    logit("y ~ x", data)
    assert "logit:" in terminal.getvalue()
    assert terminal.screen() == [""]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(("kind", "delay"), [(Terminal, 1e9), (io.StringIO, 0)])
def test_no_bar_for_a_quick_call_or_in_a_log(kind, delay, monkeypatch):
    stream = watch(monkeypatch, kind(), delay)
    logit("y ~ x", DATA).optimism(5, seed=0)
    assert stream.getvalue() == ""


def test_a_warning_is_written_over_the_bar_and_an_interrupt_leaves_nothing(monkeypatch):
    terminal, message = watch(monkeypatch, Terminal()), "Mind that this line is long. " * 3
    with pytest.raises(KeyboardInterrupt), progress.reporting("slow"):
        list(progress.track(range(3), "turns"))
        print(message, file=terminal)
        monkeypatch.setattr(progress._meter.get(), "due", 0)
        list(progress.track(range(3), "turns"))
        terminal.write("^C")
        raise KeyboardInterrupt
    assert terminal.screen() == [message.strip(), ""]

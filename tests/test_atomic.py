import errno
import os
import stat

import pytest

from lrstats.atomic import replacing, write_whole
from lrstats.errors import LrstatsError

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes, links and pipes")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "model.json"
    path.write_bytes(b"old")
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_new_file_may_have_the_longest_name(tmp_path):
    name = "n" * 255
    write_whole(str(tmp_path / name), b"new")
    assert contents(tmp_path) == {name: b"new"}


def test_the_old_file_stands_until_the_block_ends(old):
    with replacing(old) as file:
        file.write(b"new")
        file.flush()
        assert old.read_bytes() == b"old"
    assert contents(old.parent) == {"model.json": b"new"}


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_interrupted_write_leaves_only_the_old_file(old, error):
    with pytest.raises(error), replacing(old) as file:
        file.write(b"half")
        raise error
    assert contents(old.parent) == {"model.json": b"old"}


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_full_disk_is_named_and_leaves_only_the_old_file(old, step, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, step, fail)
    with pytest.raises(LrstatsError) as caught:
        write_whole(old, b"new")
    assert str(caught.value) == f"Cannot write {old}: No space left on device."
    assert contents(old.parent) == {"model.json": b"old"}


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(LrstatsError, match=r"a\.csv: the folder .*absent does not exist"):
        write_whole(tmp_path / "absent" / "a.csv", b"new")


def test_a_folder_is_not_replaced(old):
    with pytest.raises(LrstatsError, match="Cannot write"):
        write_whole(old.parent, b"new")
    assert contents(old.parent) == {"model.json": b"old"}


def test_a_read_only_file_is_not_replaced(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *arguments: False)  # Modes do not bind root.
    with pytest.raises(LrstatsError, match="read-only"):
        write_whole(old, b"new")
    assert contents(old.parent) == {"model.json": b"old"}


@posix_only
def test_a_new_file_gets_the_usual_mode_and_an_old_one_keeps_its_own(old):
    new = old.with_name("new.json")
    write_whole(new, b"new")
    assert new.stat().st_mode == old.stat().st_mode
    old.chmod(0o600)
    write_whole(old, b"new")
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


@posix_only
def test_a_link_stays_a_link(old):
    link = old.with_name("latest.json")
    link.symlink_to(old)
    write_whole(link, b"new")
    assert link.is_symlink()
    assert old.read_bytes() == b"new"


@posix_only
def test_a_pipe_is_written_to(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(pipe, b"new")
        assert reader.read() == b"new"
    assert pipe.is_fifo()

import errno
import os
import subprocess
import sys

import pytest

from corrpipe.errors import InputError
from corrpipe.files import DiskError, atomic_folder, atomic_path, refuse_overwrite


def test_a_file_changes_only_when_it_is_whole(tmp_path):
    path = tmp_path / "new" / "out.txt"
    for earlier, text in ((None, "one"), ("one", "two")):
        with atomic_path(path) as draft:
            draft.write_text(text)
            assert (path.read_text() if path.exists() else None) == earlier
    assert [file.read_text() for file in path.parent.iterdir()] == ["two"]


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    (path := tmp_path / "out.txt").touch(0o600)
    (link := tmp_path / "link.txt").symlink_to(path)
    with atomic_path(link) as draft:
        draft.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    folder = tmp_path / "model"
    for name in ("first", "second"):
        with atomic_folder(folder) as draft:
            (draft / name).touch()
    with pytest.raises(KeyboardInterrupt), atomic_folder(folder) as draft:
        (draft / "third").touch()
        raise KeyboardInterrupt
    assert sorted(file.name for file in tmp_path.rglob("*")) == ["model", "second"]


@pytest.mark.parametrize("atomic", [atomic_path, atomic_folder])
@pytest.mark.parametrize(
    ("number", "error", "message"),
    [(errno.ENOSPC, DiskError, "disk is full"), (errno.EROFS, InputError, "read-only")],
)
def test_a_refusal_by_the_system_is_explained(tmp_path, atomic, number, error, message):
    with pytest.raises(error, match=f"out: .*{message}"), atomic(tmp_path / "out"):
        raise OSError(number, os.strerror(number))
    assert list(tmp_path.iterdir()) == []


def test_a_write_that_runs_out_of_room_keeps_the_earlier_file(tmp_path):
    pytest.importorskip("resource")
    (path := tmp_path / "out.txt").write_text("earlier")
    script = (
        "import resource, sys; from corrpipe.files import atomic_path\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        "with atomic_path(sys.argv[1]) as draft: draft.write_text('x' * 1000)"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert "the disk is full" in done.stderr.splitlines()[-1]
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_path_of_the_wrong_kind_is_refused(tmp_path):
    (file := tmp_path / "file").touch()
    for atomic, path in ((atomic_path, tmp_path), (atomic_path, file / "out"), (atomic_folder, file)):
        with pytest.raises(InputError, match="Cannot write"), atomic(path):
            pass


def test_an_input_is_protected_under_any_name(tmp_path):
    (table := tmp_path / "table.csv").touch()
    (link := tmp_path / "link.csv").symlink_to(table)
    refuse_overwrite(tmp_path / "other.csv", [table])
    for output, source in ((link, table), (tmp_path / "part.parquet", tmp_path)):
        with pytest.raises(InputError, match="the input"):
            refuse_overwrite(output, [source])

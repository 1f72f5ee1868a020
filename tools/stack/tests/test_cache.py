from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from splitroute_stack.cache import cache_dir, cached, is_complete
from splitroute_stack.errors import InstallFailed


def test_the_environment_chooses_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SPLITROUTE_CACHE_DIR", str(tmp_path))

    assert cache_dir() == tmp_path


def test_only_the_first_use_downloads_and_says_so_on_stderr(tmp_path, capsys):
    fills = []

    cached(tmp_path / "tool", "Downloading a tool", fills.append)
    first = capsys.readouterr()
    cached(tmp_path / "tool", "Downloading a tool", fills.append)

    assert fills == [tmp_path / "tool"]
    assert "Downloading a tool" in first.err
    assert first.out == capsys.readouterr().err == ""


@pytest.mark.parametrize(("cause", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError, InstallFailed)])
def test_an_interrupted_download_is_begun_afresh(tmp_path, cause, raised):
    def break_off(folder):
        (folder / "half").touch()
        raise cause

    with pytest.raises(raised):
        cached(tmp_path / "tool", "Downloading", break_off)
    assert not is_complete(tmp_path / "tool")

    folder = cached(tmp_path / "tool", "Downloading", lambda folder: (folder / "whole").touch())

    assert [path.name for path in folder.glob("[!.]*")] == ["whole"]


def test_callers_at_once_share_one_download(tmp_path):
    together, fills = Barrier(4), []

    def use(_):
        together.wait()
        return is_complete(cached(tmp_path / "tool", "Downloading", fills.append))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(use, range(4)))
    assert len(fills) == 1

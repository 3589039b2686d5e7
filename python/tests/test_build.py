import runpy
import tarfile
from pathlib import Path

import pytest


def test_the_engine_unpacks_where_extractall_takes_no_filter(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "package-lock.json").write_text("{}")
    with tarfile.open(tmp_path / "engine.tgz", "w:gz") as tarball:
        tarball.add(tmp_path / "package-lock.json", "package/package.json")
    extractall = tarfile.TarFile.extractall
    monkeypatch.setattr(tarfile.TarFile, "extractall", lambda self, path: extractall(self, path))
    install = runpy.run_path(str(Path(__file__).parents[1] / "hatch_build.py"))["install"]
    monkeypatch.setitem(install.__globals__, "npm", lambda *_: None)
    assert (install(tmp_path, tmp_path / "scratch") / "package.json").read_text() == "{}"

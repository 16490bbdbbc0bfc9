import signal
import subprocess

from paceline_backend.projects import git_http


def test_a_download_that_is_dropped_while_git_packs_is_not_waited_for(repo, tmp_path, monkeypatch):
    want = f"want {repo.commit({'file': 'text'})}"
    (tmp_path / "config").write_text('[uploadpack]\npackObjectsHook = "exec sleep 60;"\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    started = []

    class Noted(subprocess.Popen):
        def __enter__(self):
            started.append(self)
            return self

    monkeypatch.setattr(subprocess, "Popen", Noted)
    request = f"0011command=fetch0001{len(want) + 4:04x}{want}0008done0000"
    pack = git_http.upload_pack(repo.path, request.encode(), gzipped=False)
    next(pack)
    pack.close()
    assert [process.returncode for process in started] == [-signal.SIGTERM]

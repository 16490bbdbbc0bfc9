import os

import pytest

from paceline_core.git.command import GitError
from paceline_core.git.mirror import Mirror
from paceline_core.git.repository import Repository


def test_a_lock_that_a_killed_git_left_is_cleared_but_a_live_one_is_not(repo, tmp_path):
    sha, mirror = repo.commit(), Mirror(tmp_path / "mirror.git")
    lock = mirror.path / "refs/heads/master.lock"
    lock.touch()
    with pytest.raises(GitError, match=r"master\.lock"):
        mirror.fetch(str(repo.path), "+refs/heads/*:refs/heads/*")
    os.utime(lock, (0, 0))
    mirror.fetch(str(repo.path), "+refs/heads/*:refs/heads/*")
    assert mirror.resolve("master") == sha


def test_a_file_that_was_asked_for_too_early_is_read_once_its_commit_has_come(repo, tmp_path):
    commit, mirror = repo.commit({"notes.txt": "Here"}), Mirror(tmp_path / "mirror.git")
    assert mirror.read_text(commit, "notes.txt") is None

    mirror.fetch_commit(str(repo.path), commit)

    assert mirror.read_text(commit, "notes.txt") == "Here"


def test_a_branch_is_read_as_it_is_now(repo):
    repository = Repository(repo.path)
    for text in ("Old", "New"):
        repo.commit({"notes.txt": text, text: ""})

        assert repository.read_text("master", "notes.txt") == text
        assert text in repository.entries("master")


def test_a_mirror_never_prunes(tmp_path):
    assert Mirror(tmp_path / "mirror.git").run("config", "gc.pruneExpire") == "never"

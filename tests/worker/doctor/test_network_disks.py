from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from paceline_core.settings import Settings
from paceline_worker.doctor.checks import inspect
from paceline_worker.doctor.network_disks import on_network_disks


def mount(monkeypatch, *table):
    rows = [SimpleNamespace(mountpoint=str(place), fstype=kind) for place, kind in table]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: rows)


@pytest.mark.parametrize(
    ("table", "named"),
    [
        ([("/", "ext4"), ("/net", "autofs"), ("/net", "nfs4")], ["HOME", "DATABASE_URL"]),
        ([("/", "nfs"), ("/net/home", "xfs"), ("/net/db", "zfs")], ["LOCK_DIR"]),
        ([("/", "fuse.fuse-overlayfs"), ("/net/db", "fuse.sshfs")], ["DATABASE_URL"]),
        ([("/", "overlay"), ("/net/ho", "cifs")], []),
    ],
)
def test_each_place_goes_by_the_nearest_mount_above_it(monkeypatch, table, named):
    mount(monkeypatch, *table)
    settings = Settings(
        home=Path("/net/home"), lock_dir=Path("/locks"), database_url="sqlite:////net/db/file"
    )
    assert [each.split()[1] for each in on_network_disks(settings)] == [
        f"(PACELINE_{name})" for name in named
    ]


def test_doctor_warns_of_a_home_on_nfs(settings, monkeypatch):
    mount(monkeypatch, (settings.home, "nfs4"))
    (finding,) = [each for each in inspect(settings) if "(PACELINE_HOME) is on nfs4" in each.detail]
    assert (finding.state, "local disk" in finding.detail) == ("warning", True)

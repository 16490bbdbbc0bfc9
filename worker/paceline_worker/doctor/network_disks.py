"""Finds what needs a local disk and lies on another host's."""

from pathlib import Path

import psutil

from paceline_core.settings import Settings

_NETWORKED = (
    *("nfs", "cifs", "smb", "afs", "afpfs", "webdav", "davfs", "9p", "virtiofs", "vboxsf"),
    *("ceph", "glusterfs", "lustre", "gpfs", "beegfs", "panfs", "wekafs", "ocfs2", "gfs2", "fuse."),
)
_LOCAL_FUSE = ("fuse.fuse-overlayfs", "fuse.gocryptfs", "fuse.encfs", "fuse.mergerfs")


def on_network_disks(settings: Settings) -> list[str]:
    """A few words on each, with the setting that moves it."""
    places = {"PACELINE_HOME": settings.home, "PACELINE_LOCK_DIR": settings.lock_dir}
    if settings.measure_as:
        places["PACELINE_MEASURE_DIR"] = settings.measure_dir
    scheme, _, file = (settings.database_url or "").partition(":///")
    if scheme.startswith("sqlite"):
        places["PACELINE_DATABASE_URL"] = Path(file.partition("?")[0]).resolve()
    # Of two mounts on one folder, the later hides the earlier.
    kinds = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    found = []
    for setting, path in places.items():
        kind = next((kinds[each] for each in (path, *path.parents) if each in kinds), "")
        if kind.startswith(_NETWORKED) and kind not in _LOCAL_FUSE:
            found.append(f"{path} ({setting}) is on {kind}")
    return found

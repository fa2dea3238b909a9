"""SQLite's write-ahead log needs shared memory and locks that a network file system does not keep."""

from pathlib import Path

import psutil

from ledger.core.errors import LedgerError

_OVER_A_NETWORK = (
    *("nfs", "cifs", "smb", "afs", "afpfs", "webdav", "davfs", "sshfs", "rclone", "s3fs", "gcsfuse", "gvfsd"),
    *("ceph", "glusterfs", "lustre", "gpfs", "beegfs", "panfs", "wekafs", "ocfs2", "gfs2"),
)


def refuse_network_disk(file: Path) -> None:
    real = file.resolve()
    under = [each for each in psutil.disk_partitions(all=True) if real.is_relative_to(each.mountpoint)]
    # Of two mounts at one place, such as autofs and what it brought, the later counts.
    disk = max(reversed(under), key=lambda each: len(each.mountpoint), default=None)
    kind = disk.fstype.lower().removeprefix("fuse.") if disk else ""
    if kind.startswith(_OVER_A_NETWORK) or real.drive.startswith("\\\\"):
        raise LedgerError(
            f"{file} is on a network file system ({kind or 'a share'}), where SQLite can lose data. Set "
            f"LQ_DATABASE_URL to a local disk, as in sqlite:////var/lib/labquorum/{file.name}, or to PostgreSQL. "
            f"If there is a ledger here, stop `lq run` and move {file.name}* there. Backups may stay on this disk."
        )

"""Which paths lie on a network file system, told without touching them."""

import re

LOCAL = ""
_NETWORK = re.compile(r"nfs\d?|lustre|gpfs|cifs|smb\w*|ceph|beegfs|wekafs|panfs|afs|glusterfs|fuse\..+|9p|virtiofs")


class Mounts:
    def __init__(self, table: str = "/proc/self/mounts") -> None:
        try:
            with open(table, errors="surrogateescape") as lines:
                rows = [line.split() for line in lines]
        except OSError:
            rows = []
        points = (row[1] for row in rows if len(row) > 2 and _NETWORK.fullmatch(row[2]))
        unescaped = (re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), point) for point in points)
        self._points = sorted((point.rstrip("/") + "/" for point in unescaped), key=len, reverse=True)

    def volume_of(self, path: str) -> str:
        """Return the network mount that holds an absolute path, or LOCAL."""
        return next((point for point in self._points if f"{path}/".startswith(point)), LOCAL)

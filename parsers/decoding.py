"""Turns the bytes of a file into plain UTF-8, whether it is gzipped, UTF-16 or neither."""

import codecs
import re
import zlib
from collections.abc import Iterator

MOST_EXPANSION = 500
"""An archive that grows more than this many times, past the allowance, is not read further."""
EXPANSION_ALLOWANCE = 64 << 20

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP = 16 + zlib.MAX_WBITS
_HEAD = 4


class Decoding:
    def __init__(self) -> None:
        self._archive = _Archive()
        self._encoding = _Encoding()

    @property
    def converts(self) -> bool:
        """Say whether offsets in the text differ from those in the file."""
        return self._archive.gzipped or self._encoding.wide

    @property
    def problem(self) -> str | None:
        return self._archive.problem

    @property
    def unfinished(self) -> bool:
        return self._archive.unfinished

    def feed(self, data: bytes) -> Iterator[bytes]:
        for piece in self._archive.feed(data):
            if text := self._encoding.feed(piece):
                yield text


class _Archive:
    def __init__(self) -> None:
        self.gzipped = self.unfinished = False
        self.problem: str | None = None
        self._head: bytes | None = b""
        self._inflater = zlib.decompressobj(_GZIP)
        self._read = self._written = 0

    def feed(self, data: bytes) -> Iterator[bytes]:
        if self._head is not None:
            data = self._head + data
            if data == _GZIP_MAGIC[: len(data)]:
                self._head = data
                return
            self._head, self.gzipped = None, data.startswith(_GZIP_MAGIC)
        if not self.gzipped:
            yield data
            return
        # Small steps, since zlib gives nothing of a call that meets damage.
        for start in range(0, len(data), 4096):
            yield from self._inflate(data[start : start + 4096])

    def _inflate(self, data: bytes) -> Iterator[bytes]:
        self._read += len(data)
        while data and not self.problem:
            before = self._inflater.copy()
            try:
                piece = self._inflater.decompress(data)
            except zlib.error:
                self.problem = f"the archive is damaged near byte {self._read:,}; what came before is kept"
                piece = _salvage(before, data)
            self._written += len(piece)
            if self._written > EXPANSION_ALLOWANCE + MOST_EXPANSION * self._read:
                self.problem = f"the archive expands more than {MOST_EXPANSION} times; the rest is not read"
            self.unfinished = not self._inflater.eof
            data = self._inflater.unused_data.lstrip(b"\0")
            if self._inflater.eof:  # another member may follow
                self._inflater = zlib.decompressobj(_GZIP)
            yield piece


def _salvage(inflater: "zlib._Decompress", data: bytes) -> bytes:
    pieces = []
    try:
        for start in range(len(data)):
            pieces.append(inflater.decompress(data[start : start + 1]))
    except zlib.error:
        pass
    return b"".join(pieces)


class _Encoding:
    def __init__(self) -> None:
        self._head: bytes | None = b""
        self._decoder: codecs.IncrementalDecoder | None = None

    @property
    def wide(self) -> bool:
        return self._decoder is not None

    def feed(self, data: bytes) -> bytes:
        if self._head is not None:
            data = self._head + data
            if len(data) < _HEAD:
                self._head = data
                return b""
            self._head = None
            if name := _wide_encoding(data):
                self._decoder = codecs.getincrementaldecoder(name)("replace")
        return self._decoder.decode(data).encode() if self._decoder else data


def _wide_encoding(head: bytes) -> str | None:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if re.match(rb"(?:[\t-~]\0){2}", head):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(?:\0[\t-~]){2}", head) else None

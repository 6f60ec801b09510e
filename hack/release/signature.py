"""Checks the ad hoc signature of a Mach-O file as the kernel does: a SHA-256 for each page before the signature."""

import hashlib
import struct
import sys
from pathlib import Path

LC_CODE_SIGNATURE = 0x1D
CODE_DIRECTORY = 0xFADE0C02
SHA256 = 2


def signature_offset(image: bytes) -> int:
    at = 32
    for _ in range(struct.unpack_from("<I", image, 16)[0]):
        command, size, offset = struct.unpack_from("<III", image, at)
        if command == LC_CODE_SIGNATURE:
            return int(offset)
        at += size
    sys.exit("it has no signature")


def main() -> None:
    image = Path(sys.argv[1]).read_bytes()
    signed = signature_offset(image)
    directory = signed + struct.unpack_from(">I", image, signed + 16)[0]
    magic, hashes, pages, limit, size, kind, page_bits = struct.unpack_from(">I12xI8xIIBBxB", image, directory)
    if (magic, kind, limit) != (CODE_DIRECTORY, SHA256, signed):
        sys.exit("its signature does not cover it with SHA-256")
    page = 1 << page_bits
    digests = b"".join(hashlib.sha256(image[at : min(at + page, limit)]).digest() for at in range(0, limit, page))
    if digests != image[directory + hashes :][: pages * size]:
        sys.exit("it does not match its signature")


if __name__ == "__main__":
    main()

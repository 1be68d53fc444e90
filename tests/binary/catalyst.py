"""Makes a Catalyst binary with two kernels whose code only ends.

Usage: catalyst.py OUT 32|64 ENCODINGS [LINE_OF_METADATA...]
"""

import struct
import sys
from pathlib import Path

END = struct.pack("<I", 0xBF810000)
METADATA = """;ARGSTART:__OpenCL_{0}_kernel
;memory:hwlocal:0
;pointer:out:u32:1:1:0:uav:11:4:RW:0:0
;value:added:u32:1:1:16
{1};ARGEND:__OpenCL_{0}_kernel
"""
# s[2:3] points to the UAV table, s[4:7] and s[8:11] are constant buffers, and s12 is the group.
SETTINGS = dict(enumerate([3, 23, 0, 2, 2, 2, 0, 4, 4, 2, 1, 8, 4], 0x80001000))
SETTINGS |= {0x80001041: 1, 0x80001042: 13, 0x80001043: 0xC0, 0x2E13: 12 << 1 | 1 << 7}
SETTINGS |= {0x8000001C: 256, 0x8000001D: 0, 0x8000001E: 0, 0x80000082: 0}


def elf(bits, identity, machine, body, sections, segments=()):
    """body follows the header and the segments. A section is name, type, offset, size and link."""
    word, head = ("Q", 64) if bits == 64 else ("I", 52)
    names = b"\0.shstrtab\0.text\0.rodata\0.symtab\0.strtab\0"
    end = head + 32 * len(segments) + len(body)
    sections = [("", 0, 0, 0, 0), (".shstrtab", 3, end, len(names), 0), *sections]
    names += bytes(-(end + len(names)) % 8)
    shape = struct.Struct(f"<II4{word}II2{word}")
    table = b"".join(
        shape.pack(names.index(name.encode() + b"\0"), kind, 0, 0, at, size, link, 0, 0, 0)
        for name, kind, at, size, link in sections
    )
    header = (b"\x7fELF" + bytes([bits // 32, 1, 1, *identity])).ljust(16, b"\0")
    header += struct.pack(f"<HHI3{word}", 2, machine, 1, 0, head * bool(segments), end + len(names))
    header += struct.pack("<I6H", 0, head, 32, len(segments), shape.size, len(sections), 1)
    programs = b"".join(struct.pack("<8I", t, at, 0, 0, size, 0, 0, 0) for t, at, size in segments)
    return header + programs + body + names + table


def inner(count):
    pairs = b"".join(struct.pack("<II", *pair) for pair in SETTINGS.items())
    encodings = [(25, b"", b"IL" * 9), (26, pairs, END)][-count:]
    start = 52 + 32 * (1 + 2 * count)
    segments, sections, dictionary, body = [(0x70000002, start, 20 * count)], [], b"", b""
    for machine, settings, code in encodings:
        at = start + 20 * count + len(body)
        note = struct.pack("<III", 8, len(settings), 1) + b"ATI CAL\0" + settings
        dictionary += struct.pack("<5I", machine, 4, at, len(note + code), 0)
        segments += [(4, at, len(note)), (1, at + len(note), len(code))]
        sections.append((".text", 1, at + len(note), len(code), 0))
        body += note + code
    return elf(32, [100, 1], 125, dictionary + body, sections, segments)


def outer(bits, encodings):
    contents, strings, symbols = {4: b"", 5: b""}, b"\0", bytes(24 if bits == 64 else 16)
    added = "".join(f";{line}\n" for line in sys.argv[4:])
    for name in "first", "second":
        parts = {"metadata": METADATA.format(name, added).encode(), "kernel": inner(encodings)}
        for section, (kind, part) in enumerate(parts.items(), 4):
            place = len(contents[section]), len(part)
            wide = struct.pack("<IHHQQ", len(strings), 1, section, *place)
            symbols += (
                wide if bits == 64 else struct.pack("<IIIHH", len(strings), *place, 1, section)
            )
            strings += f"__OpenCL_{name}_{kind}\0".encode()
            contents[section] += part
    parts = [(".symtab", 2, symbols), (".strtab", 3, strings)]
    parts += [(".rodata", 1, contents[4]), (".text", 1, contents[5])]
    sections, body = [], b""
    for name, kind, part in parts:
        sections.append(
            (name, kind, (64 if bits == 64 else 52) + len(body), len(part), 3 * (kind == 2))
        )
        body += part
    return elf(bits, [], 0x3FD, body, sections)


Path(sys.argv[1]).write_bytes(outer(int(sys.argv[2]), int(sys.argv[3])))

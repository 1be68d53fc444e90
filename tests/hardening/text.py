"""Each text format, saved or pasted in other ways, gives the result of the clean file."""

import re
import shutil
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
BOM = b"\xef\xbb\xbf"


def each_line(pattern, replacement):
    return lambda text: re.sub(pattern, replacement, text, flags=re.MULTILINE)


def with_comment(mark):
    return lambda text: mark + b" caf\xe9 \xa9\n" + text


def utf16(text):
    return text.decode().encode("utf-16")


LINE_ENDS = {
    "Windows": lambda text: BOM + text.replace(b"\n", b"\r\n"),
    "old Mac": lambda text: text.replace(b"\n", b"\r"),
    "no final newline": lambda text: text.rstrip(b"\n"),
}
SAVED = LINE_ENDS | {
    "tabs": each_line(rb"^ +|(?<=[a-z]) +(?=[%.])", b"\t"),
    "trailing blanks": each_line(rb"(?<!\\)$", b" \t"),
    "converted twice": lambda text: text.replace(b"\n", b"\r\r\n"),
}
PASTED = SAVED | {
    "indented": each_line(rb"^", b"    "),
    "fenced": lambda text: b"Why is this wrong?\n\n```asm\n" + text + b"```\n\nThanks!\n",
    "no-break spaces": lambda text: text.replace(b" ", b"\xc2\xa0"),
    "colours": each_line(rb"^( *)(\S+)", b"\\1\x1b[0;32m\\2\x1b[0m"),
    "prompts": lambda text: b"me@box:~/work$ cat kernel\n" + text + b"me@box:~/work$ \n",
}
UPPER_CASE = {"upper case": each_line(rb"^\s+(s|v|ds|global)_\w+", lambda word: word[0].upper())}


def inflight(name, text, words):
    Path(name).write_bytes(text)
    done = subprocess.run(
        ["inflight", *words.replace("FILE", name).split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    return done.returncode, done.stdout


def gist(outcome):
    """Without excerpts, blanks and the numbers of lines."""
    status, output = outcome
    lines = (line for line in output.lower().splitlines() if not re.match(r" *\d* \|", line))
    return status, re.sub(r":\d+:\d+|lines? \d+|\s|^\.\.\.$", "", "\n".join(lines), flags=re.M)


class Text(unittest.TestCase):
    def reads(self, name, text, words, forms, status=1):
        clean = inflight(name, text, words)
        self.assertEqual(clean[0], status, clean[1])
        for title, form in forms.items():
            with self.subTest(f"{words}: {title}"):
                outcome = inflight(name, form(text), words)
                self.assertTrue(gist(outcome) == gist(clean), outcome[1][:500])
        self.assertIn("UTF-16", inflight(name, utf16(text), words)[1])

    def repairs(self, name, text, forms):
        inflight(name, text, "fix FILE")
        repaired = Path(name).read_bytes()
        self.assertNotEqual(repaired, text)
        for title, form in forms.items():
            with self.subTest(f"fix: {title}"):
                inflight(name, form(text), "fix FILE")
                self.assertEqual(Path(name).read_bytes(), form(repaired))

    def test_amd_source(self):
        latin = {"Latin-1": with_comment(b";")}
        text = (EXAMPLES / "reduce.bad.s").read_bytes()
        self.reads("k.s", text, "check FILE", PASTED | latin | UPPER_CASE)
        self.repairs("k.s", text, LINE_ENDS | latin | {"fenced": PASTED["fenced"]})
        text = (EXAMPLES / "neighbour.s").read_bytes()
        self.reads("k.s", text, "run FILE --block 64 --arg u32[64]=0 --print 0", LINE_ENDS, 0)

    def test_objdump_listing(self):
        subprocess.run(
            ["inflight", "as", EXAMPLES / "reduce.bad.s", "-o", "k.co"], stdout=subprocess.DEVNULL
        )
        text = subprocess.check_output(["llvm-objdump", "-d", "k.co"])
        forms = PASTED | {"no tabs": lambda text: text.expandtabs()}
        self.reads("k.txt", text, "check FILE --target gfx900", forms)

    def test_ptx(self):
        latin = {"Latin-1": with_comment(b"//")}
        text = (EXAMPLES / "stage.ptx").read_bytes()
        for name in "k.ptx", "k.txt":
            self.reads(name, text, "check FILE", PASTED | latin)
        self.repairs("k.ptx", text, LINE_ENDS | latin | {"fenced": PASTED["fenced"]})

    def test_sass(self):
        text = (EXAMPLES / "overlap.sass").read_bytes()
        forms = PASTED | {"Latin-1": with_comment(b"//")}
        self.reads("k.txt", text, "check FILE", forms, 0)
        self.reads("k.sass", text, "explain FILE --kernel fmas_120", forms, 0)

    def test_tesla(self):
        cubin = (EXAMPLES / "offset.cubin").read_bytes()
        run = "run FILE --block 8 --arg i32[8]=0 --arg i32=5 --print 0"
        self.reads("k.cubin", cubin, run, PASTED, 0)
        listing = inflight("k.cubin", cubin, "dis FILE")[1].encode()
        wordless = each_line(rb"^(\w{6}: )(\w{8} )+", rb"\1")(listing)
        self.assertNotEqual(wordless, listing)
        for text in listing, wordless:
            self.reads("k.txt", text, run, PASTED, 0)

    def test_inline_asm(self):
        latin = {"Latin-1": with_comment(b"//")}
        text = b'#define CLOCK(t) \\\n    asm("mov.u32 %0, %%clock;" : "=r"(t))\n'
        text += b'void f(int *p, int t)\n{\n    CLOCK(t);\n    asm("ld.u32 %0, [%1];"\n'
        text += b'        : "=r"(t) : "l"(p));\n}\n'
        pasted = {title: PASTED[title] for title in ("fenced", "indented", "no-break spaces")}
        saved = LINE_ENDS | latin | {title: SAVED[title] for title in ("tabs", "trailing blanks")}
        self.reads("k.cu", text, "check --no-dry-run FILE", saved | pasted)
        self.repairs("k.cu", text, saved)

    def test_timing_table(self):
        shutil.copy(EXAMPLES / "overlap.sass", "k.sass")
        text = (ROOT / "tables" / "timing" / "h100.txt").read_bytes()
        forms = SAVED | {"Latin-1": with_comment(b"#")}
        self.reads("gpu.txt", text, "explain k.sass --kernel fmas_120 --gpu ./FILE", forms, 0)

    def test_project_and_baseline(self):
        source = (EXAMPLES / "reduce.bad.s").read_bytes()
        inflight("k.s", source, "check FILE --write-baseline known.json")
        known = Path("known.json").read_bytes()
        self.reads("known.json", known, "check k.s --baseline FILE", SAVED, 0)
        project = b'{\n  "version": 1,\n  "rules": {"wait": "off"}\n}\n'
        self.reads("project.json", project, "check k.s --project FILE", SAVED)
        Path("known.json").write_bytes(known)
        self.reads("k.s", source, "check FILE --baseline known.json", SAVED, 0)


unittest.main()

"""Whatever happens while a file is written, it is whole afterwards, and nothing else is left."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FAULTY = (EXAMPLES / "hoist.s").read_bytes().replace(b"    s_waitcnt vmcnt(0)\n", b"")
REPAIRED = (EXAMPLES / "hoist.s").read_bytes()
# Comments do not reach the assembler, so only the file that is saved is large.
PADDING = b"; padding\n" * 10_000
RUN = ["run", EXAMPLES / "neighbour.s", "--block", "64", "--arg"]
AS_A_USER = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []


class Saving(unittest.TestCase):
    def setUp(self):
        root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, root)
        self.folder, self.tools = root / "work", root / "tools"
        self.folder.mkdir()
        self.tools.mkdir()
        self.file = self.folder / "k.s"
        self.file.write_bytes(FAULTY)
        path = f"{self.tools}:{os.environ['PATH']}"
        self.where = {
            "cwd": self.folder,
            "env": {**os.environ, "TMPDIR": str(self.folder), "PATH": path},
        }

    def inflight(self, status, *words, says="", prefix=(), **how):
        how = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, **self.where, **how}
        done = subprocess.run([*prefix, "inflight", *words], text=True, **how)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(says, done.stderr)

    def holds(self, files):
        self.assertEqual({path.name: path.read_bytes() for path in self.folder.iterdir()}, files)

    def before_each_assembly(self, command):
        tool = self.tools / "llvm-mc-40"
        tool.write_text(f'#!/bin/sh\n{command}\nexec {shutil.which("llvm-mc")} "$@"\n')
        tool.chmod(0o755)

    def test_full_disk(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

        self.file.write_bytes(FAULTY + PADDING)
        failure = {"says": "k.s: cannot write it: File too large", "preexec_fn": limit}
        self.inflight(2, "fix", "k.s", **failure)
        (self.folder / "k.bin").write_bytes(bytes(4))
        too_large = {**failure, "says": "k.bin: cannot write it: File too large"}
        self.inflight(2, *RUN, "u32[99999]=0", "--save", "0=k.bin", **too_large)
        os.link(self.file, self.folder / "twin")
        self.inflight(2, "fix", "k.s", **failure)
        self.holds({"k.s": FAULTY + PADDING, "twin": FAULTY + PADDING, "k.bin": bytes(4)})

    def test_full_device(self):
        self.inflight(1, "as", "k.s", "-o", "k.co")
        for words in (
            ["fix", "k.s", "-o", "/dev/full"],
            ["as", "k.s", "-o", "/dev/full"],
            ["info", "k.co", "--set", "vgprs=8", "-o", "/dev/full"],
            ["check", "k.s", "--write-baseline", "/dev/full"],
            [*RUN, "u32[64]=0", "--save", "0=/dev/full"],
        ):
            self.inflight(2, *words, says="No space left")
        with open("/dev/full", "w") as full:
            for words in ["fix", "--diff"], ["fix", "-o", "-"], ["as", "-o", "-"], ["check"]:
                self.inflight(2, *words, "k.s", stdout=full, says="cannot write the output")
        self.assertEqual(self.file.read_bytes(), FAULTY)

    def test_closed_pipe(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.inflight(-signal.SIGPIPE, "fix", "k.s", stdout=writing)
        os.close(writing)
        self.holds({"k.s": REPAIRED})

    def test_read_only_file(self):
        self.file.chmod(0o444)
        self.inflight(2, "fix", "k.s", says="k.s: cannot write it: it is read-only")
        self.holds({"k.s": FAULTY})

    def test_read_only_folder(self):
        self.folder.chmod(0o555)
        self.addCleanup(self.folder.chmod, 0o755)
        if AS_A_USER and (
            not shutil.which("setpriv")
            or subprocess.run([*AS_A_USER, "sh", "-c", f"! test -w {self.folder}"]).returncode
        ):
            self.skipTest("root cannot give up its rights here")
        self.inflight(2, "fix", "k.s", prefix=AS_A_USER, says="the folder")
        self.holds({"k.s": FAULTY})

    def test_links(self):
        (self.folder / "soft.s").symlink_to("k.s")
        os.link(self.file, self.folder / "hard.s")
        self.inflight(0, "fix", "soft.s")
        (self.folder / "ahead.s").symlink_to("new.s")
        self.inflight(0, "fix", "k.s", "-o", "ahead.s")
        self.holds(dict.fromkeys(["k.s", "soft.s", "hard.s", "ahead.s", "new.s"], REPAIRED))
        self.assertTrue(self.file.samefile(self.folder / "hard.s"))
        self.assertTrue((self.folder / "soft.s").is_symlink())

    def test_a_linked_file_shrinks(self):
        self.file.write_bytes(bytes(1000))
        os.link(self.file.rename(self.folder / "k.bin"), self.folder / "twin")
        self.inflight(0, *RUN, "u32[64]=0", "--save", "0=k.bin")
        saved = b"".join(((n + 1) % 64).to_bytes(4, "little") for n in range(64))
        self.holds({"k.bin": saved, "twin": saved})

    def test_mode_owner_and_a_long_name(self):
        path = self.file.rename(self.folder / f"{'k' * 253}.s")
        if os.getuid() == 0:
            os.chown(path, 1, 2)
        path.chmod(0o751)
        before = path.stat()
        self.inflight(0, "fix", path, umask=0o077)
        after = path.stat()
        self.assertEqual(
            (after.st_mode, after.st_uid, after.st_gid),
            (before.st_mode, before.st_uid, before.st_gid),
        )
        self.holds({path.name: REPAIRED})

    def test_changed_meanwhile(self):
        self.before_each_assembly("grep -q theirs k.s || echo '; theirs' >> k.s")
        self.inflight(2, "fix", "k.s", says="something else has changed it")
        self.holds({"k.s": FAULTY + b"; theirs\n"})

    def test_stopped_while_assembling(self):
        for number in signal.SIGTERM, signal.SIGKILL:
            self.before_each_assembly(f"kill -{number.value} $PPID")
            self.inflight(-number, "fix", "k.s")
            self.holds({"k.s": FAULTY})

    def test_stopped_while_writing(self):
        size = 16 << 20
        self.file = self.file.rename(self.folder / "k.bin")
        for number in signal.SIGINT, signal.SIGTERM:
            self.file.write_bytes(FAULTY)
            process = subprocess.Popen(
                ["inflight", *RUN, f"u8[{size}]=0", "--save", "0=k.bin", "--no-checks"],
                stdout=subprocess.DEVNULL,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                **self.where,
            )
            while len(os.listdir(self.folder)) == 1 and process.poll() is None:
                pass
            process.send_signal(number)
            self.assertIn(process.wait(), (0, -number))
            self.assertEqual(os.listdir(self.folder), ["k.bin"])
            self.assertEqual(self.file.stat().st_size, size)


unittest.main()

"""What GitHub's code scanning requires of a log. With SARIF_SCHEMA set, logs are validated too."""

import json
import os
import re
import subprocess
import unittest
from pathlib import Path
from urllib.parse import unquote_to_bytes

from scratch import EXAMPLES, Scratch, write

TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"\n'
FAULT = "global_load_dword v1, v0, s[0:1]\nv_mov_b32 v2, v1\ns_waitcnt vmcnt(0)\n"
RACE = """__global__ void k(int *out) {
    __shared__ int s[64];
    s[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = s[63 - threadIdx.x];
}
"""


def members(value, name):
    """Each member of that name, at any depth."""
    if isinstance(value, dict) and name in value:
        yield value[name]
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from members(inner, name)


def uri_of(result):
    return result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]


class Sarif(Scratch):
    def sarif(self, *words, status=1, **how):
        log = json.loads(self.inflight(status, "check", "--format=sarif", *words, **how))
        if schema := os.environ.get("SARIF_SCHEMA"):
            import jsonschema

            jsonschema.validate(log, json.loads(Path(schema).read_text()))
        self.assertIn("sarif-2.1.0", log["$schema"])
        (run,) = log["runs"]
        rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
        for rule in rules.values():
            self.assertTrue(rule["help"]["text"])
            for name in "shortDescription", "fullDescription":
                self.assertIn(len(rule[name]["text"]), range(1, 1025))
        for result in run["results"]:
            self.assertIn(result["ruleId"], rules)
            self.assertRegex(result["partialFingerprints"]["primaryLocationLineHash"], r"^\w+:\d+$")
            for location in result["locations"] + result["relatedLocations"]:
                region = location["physicalLocation"]["region"]
                self.assertEqual(set(region), {"startLine", "startColumn", "endLine", "endColumn"})
                self.assertGreaterEqual(min(region.values()), 1)
        for uri in set(members(run, "uri")):
            self.assertRegex(uri, r"^(file://)?[\w/.~%-]+$")
            self.assertTrue(os.path.exists(unquote_to_bytes(uri.removeprefix("file://"))), uri)
        for message in (*members(run, "message"), *members(run, "help")):
            self.assertNotRegex(re.sub("{{|}}", "", message["text"]), "[{}]")
        return run

    def test_names_lead_to_real_files(self):
        write(os.fsdecode(b"a:b/{c} #\xff(1).s"), TARGET + FAULT)
        os.symlink(b"a:b/{c} #\xff(1).s", "link.s")
        run = self.sarif("link.s", "{absent}.s", status=2)
        self.assertEqual(uri_of(run["results"][0]), "a%3Ab/%7Bc%7D%20%23%FF%281%29.s")
        self.assertIn("{{absent}}.s", str(run["invocations"]))

    def test_parts_of_files(self):
        write("k.cu", RACE)
        (result,) = self.sarif("k.cu", "--block=64")["results"]
        self.assertEqual(set(members(result, "uri")), {"k.cu"})
        self.assertLessEqual(max(members(result, "startLine")), RACE.count("\n"))
        self.assertIn("at k.cu(ptx):", str(result["relatedLocations"]))

        write("k.s", TARGET + ".globl k\n.type k,@function\nk:\n" + 2 * FAULT + "s_endpgm\n")
        self.inflight(1, "as", "k.s", "-o", "k.co")
        subprocess.run(["ar", "rc", "lib.a", "k.co"], check=True)
        results = self.sarif("lib.a")["results"]
        self.assertEqual([uri_of(result) for result in results], ["lib.a"] * 2)
        self.assertIn(":k+0x8", results[0]["message"]["text"])
        self.assertEqual(len(set(members(results, "primaryLocationLineHash"))), 2)

    def test_standard_input(self):
        path = write("k.ptx", (EXAMPLES / "stage.ptx").read_bytes())
        piped = self.sarif("-", input=path.read_bytes())
        self.assertEqual(uri_of(piped["results"][0]), "file:///dev/stdin")
        with path.open() as given:
            self.assertEqual(uri_of(self.sarif("-", stdin=given)["results"][0]), "k.ptx")

    def test_fingerprints_survive_a_move(self):
        text = TARGET + FAULT * 8 + "s_endpgm\n"
        moved = "; a heading\r\n" + text.replace("\n", "\r\n\t")
        one, other = (
            list(members(self.sarif(write("k.s", each)), "primaryLocationLineHash"))
            for each in (text, moved)
        )
        self.assertEqual(one, other)
        self.assertEqual(len(set(one)), 8)


unittest.main()

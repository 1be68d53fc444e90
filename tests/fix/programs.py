"""Random AMD kernels that are correct in every build, with waits that are often too strong.

A kernel reads its first buffer, mixes what it reads into v3, and stores to its second buffer.
"""

import random

TARGETS = ["gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201"]
BUILDS = [[], ["-DA=1"], ["-DB=1", "-DROUNDS=3", "-DPICK=5"]]
THREADS, OUTPUTS = 128, 4
VECTORS = [f"v{n}" for n in range(4, 10)]
SCALARS = ["s12", "s13"]
# The wait after a cache instruction is for other workgroups, so no run can miss it.
CACHE_MARK = "; for the cache"

DESCRIPTOR = """.rodata
.p2align 6
.amdhsa_kernel k
    .amdhsa_group_segment_fixed_size 1024
    .amdhsa_kernarg_size 16
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 16
    .amdhsa_next_free_sgpr 24
"""


class Program:
    """Keeps what may be in flight in any build, so that each use can be given a wait."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.target = TARGETS[seed % len(TARGETS)]
        self.generation = int(self.target[3:-2])
        self.lines, self.macros, self.labels = [], [], 0
        self.pending = {}  # by register: the counters that it may be in flight on
        self.nesting = self.random.randint(1, 4)  # how often it has a conditional
        self.issued = {"vm": [], "ds": []}  # in order, and in every build

    def emit(self, *lines):
        self.lines += [line if line[0] in "#." else "    " + line for line in lines]

    def wait(self, counter, count=0, comment=""):
        if self.generation >= 12:
            name = {"vm": "loadcnt", "ds": "dscnt", "km": "kmcnt", "vs": "storecnt"}[counter]
            self.emit(f"s_wait_{name} {count} {comment}".strip())
        elif counter == "vs" and self.generation >= 10:
            self.emit(f"s_waitcnt_vscnt null, {count} {comment}".strip())
        else:
            name = "vmcnt" if counter in ("vm", "vs") else "lgkmcnt"
            self.emit(f"s_waitcnt {name}({count}) {comment}".strip())

    def settle(self, *registers):
        for register in registers:
            for counter in sorted(self.pending.pop(register, ())):
                order, count = self.issued.get(counter, []), 0
                if register in order and self.random.random() < 0.3:
                    count = order[::-1].index(register)
                self.wait(counter, count)
                for counters in self.pending.values() if not count else ():
                    counters.discard(counter)

    def forget_order(self):
        self.issued = {"vm": [], "ds": []}

    def assume_anything(self):
        self.pending = {register: {"vm", "ds"} for register in VECTORS}
        self.pending |= {register: {"km"} for register in SCALARS}
        self.forget_order()

    def spell(self, old, new):
        return new if self.generation >= 11 else old

    def issue(self, register, counter, text):
        self.settle(register)
        self.emit(text)
        self.pending[register] = {counter}
        self.issued.get(counter, []).append(register)

    def load(self):
        for register in self.random.sample(VECTORS, self.random.randint(1, 3)):
            name, offset = self.spell("dword", "b32"), 4 * self.random.randrange(64)
            self.issue(register, "vm", f"global_load_{name} {register}, v2, s[4:5] offset:{offset}")

    def read_shared(self):
        for register in self.random.sample(VECTORS, self.random.randint(1, 2)):
            self.issue(register, "ds", f"{self.spell('ds_read', 'ds_load')}_b32 {register}, v1")

    def load_scalar(self):
        register, offset = self.random.choice(SCALARS), 4 * self.random.randrange(64)
        self.issue(
            register, "km", f"s_load_{self.spell('dword', 'b32')} {register}, s[4:5], {offset}"
        )

    def mix(self, operand):
        self.emit("v_mul_u32_u24 v3, 31, v3", f"v_xor_b32 v3, {operand}, v3")

    def use(self):
        register = self.random.choice(sorted(self.pending) or VECTORS)
        self.settle(register)
        self.mix(register)

    def use_picked(self):
        """A -D symbol chooses the register."""
        self.settle("v4", "v5")
        self.mix("v[PICK]")

    def compute(self):
        """A load that follows has something to gain from going up."""
        self.emit(*["v_mul_lo_u32 v10, v10, v10"] * self.random.randint(2, 12))
        if self.random.random() < 0.6:
            self.load()
            self.use()
            self.wait("vm")

    def move_address(self):
        self.emit(f"v_xor_b32 v2, {4 << self.random.randrange(5)}, v2")

    def store(self, slot=None):
        slot = self.random.randrange(1, OUTPUTS) if slot is None else slot
        name = self.spell("dword", "b32")
        self.emit(f"global_store_{name} v1, v3, s[6:7] offset:{4 * THREADS * slot}")

    def wait_for_nothing(self):
        self.wait(self.random.choice(["vm", "ds"]), self.random.choice([0, 0, 1]))

    def index(self):
        step = self.random.randrange(len(VECTORS))
        self.settle(VECTORS[step], "v4")
        if self.generation < 10:
            self.emit(f"s_mov_b32 s14, {step}", "s_set_gpr_idx_on s14, gpr_idx(SRC0)")
            self.emit("v_mov_b32 v11, v4", "s_set_gpr_idx_off")
        else:
            self.emit(f"s_mov_b32 m0, {step}", "s_nop 0", "v_movrels_b32 v11, v4")
        self.mix("v11")

    def use_cache(self):
        names = {
            "gfx900": ["buffer_wbinvl1"],
            "gfx942": ["buffer_wbl2 sc1", "buffer_inv sc1"],
            "gfx1201": ["global_wb scope:SCOPE_DEV", "global_inv scope:SCOPE_DEV"],
        }
        name = self.random.choice(names.get(self.target, ["buffer_gl0_inv"]))
        self.store()
        self.wait("vs")
        self.emit(name)
        self.wait("vs" if "wb" in name else "vm", comment=CACHE_MARK)
        self.forget_order()

    def barrier(self):
        gfx12 = ["s_barrier_signal -1", "s_barrier_wait -1"]
        self.emit(*(gfx12 if self.generation >= 12 else ["s_barrier"]))

    def exchange(self):
        """The first write is for another wave; the wait lets the second stay in flight."""
        write, read = self.spell("ds_write", "ds_store"), self.spell("ds_read", "ds_load")
        self.emit(f"{write}_b32 v1, v3 offset:512", f"{write}_b32 v1, v3")
        self.wait("ds", self.random.choice([0, 1]))
        self.barrier()
        self.emit(f"{read}_b32 v11, v12 offset:512")
        self.wait("ds")
        self.barrier()
        self.mix("v11")
        self.forget_order()

    def arm(self, depth):
        """Gives what may be in flight after it."""
        self.forget_order()
        self.block(self.random.randint(1, 2), depth + 1)
        self.forget_order()
        return self.pending

    def unite(self, other):
        for register, counters in other.items():
            self.pending[register] = self.pending.get(register, set()) | counters

    def copy_pending(self):
        return {register: set(counters) for register, counters in self.pending.items()}

    def conditional(self, depth):
        mark, before = self.random.choice("#."), self.copy_pending()
        self.emit(f"{mark}{self.random.choice(['ifdef', 'ifndef'])} {self.random.choice('AB')}")
        # The preprocessor replaces A in `.ifdef A`, so each kind has names of its own.
        self.lines[-1] += "_SYMBOL" * (mark == ".")
        taken = self.arm(depth)
        self.pending = before
        if self.random.random() < 0.4:
            self.emit(f"{mark}else")
            self.arm(depth)
        self.emit(f"{mark}endif")
        self.unite(taken)

    def skip(self, depth):
        """Only some builds have the branch."""
        self.labels += 1
        label, before = f".Lskip{self.labels}", self.copy_pending()
        self.emit("#ifdef A", f"s_branch {label}", "#endif")
        self.arm(depth)
        self.emit(f"{label}:")
        self.unite(before)

    def repeat(self, depth):
        self.assume_anything()
        self.emit(f".rept {self.random.choice(['2', 'ROUNDS'])}")
        self.arm(depth)
        self.emit(".endr")

    def loop(self, depth):
        self.labels += 1
        label = f".Lloop{self.labels}"
        self.assume_anything()
        self.emit("s_mov_b32 s15, 2", f"{label}:")
        self.block(self.random.randint(2, 4), depth + 1)
        self.emit("s_sub_u32 s15, s15, 1", "s_cmp_lg_u32 s15, 0", f"s_cbranch_scc1 {label}")
        self.forget_order()

    def define_macro(self):
        name = f"step{len(self.macros)}"
        self.assume_anything()
        self.emit(f".macro {name}")
        self.macros.append((name, self.arm(depth=1)))
        self.emit(".endm")

    def call(self):
        name, left = self.random.choice(self.macros)
        self.emit(name)
        self.pending = {register: set(counters) for register, counters in left.items()}
        self.forget_order()

    def block(self, length, depth):
        simple = [self.load, self.use, self.use, self.use, self.compute] * 3
        simple += [self.read_shared, self.load_scalar, self.move_address, self.wait_for_nothing] * 2
        simple += [self.store, self.index, self.use_cache, self.exchange, self.use_picked]
        simple += [self.call] * 2 * bool(self.macros)
        nested = [self.conditional] * self.nesting * (depth < 3)
        nested += [self.repeat, self.loop, self.skip] * (depth == 0)
        for _ in range(length):
            step = self.random.choice(simple + nested)
            step(depth) if step in nested else step()

    def text(self, length):
        self.emit(f'.amdgcn_target "amdgcn-amd-amdhsa--{self.target}"')
        for name in "AB":
            self.emit(f"#ifdef {name}", f".set {name}_SYMBOL, 1", "#endif")
        for name, value in ("ROUNDS", 1), ("PICK", 4):
            self.emit(f"#ifndef {name}", f"#define {name} {value}", "#endif")
        for _ in range(2):
            self.define_macro()
        self.pending = {}
        self.lines.append("k:")
        self.emit(f"s_load_{self.spell('dwordx4', 'b128')} s[4:7], s[0:1], 0")
        self.emit("v_lshlrev_b32 v1, 2, v0", "v_mov_b32 v2, v1", "v_xor_b32 v12, 256, v1")
        self.emit(*[f"v_mov_b32 {register}, v0" for register in ["v3", "v10", *VECTORS]])
        self.emit(*[f"s_mov_b32 {register}, 7" for register in SCALARS])
        self.emit(f"{self.spell('ds_write', 'ds_store')}_b32 v1, v0")
        self.wait("km")
        self.block(length, 0)
        for register in VECTORS + SCALARS + ["v10"]:
            self.settle(register)
            self.mix(register)
        self.store(0)
        self.emit("s_endpgm")
        offset = "    .amdhsa_accum_offset 16\n" * (self.target == "gfx942")
        return "\n".join(self.lines) + "\n" + DESCRIPTOR + offset + ".end_amdhsa_kernel\n"

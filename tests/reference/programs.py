"""Makes random PTX programs that synchronise correctly, and then weakens some of them.

A program is a few episodes. In each, a region of memory goes from one party of threads to the next.
A party works on the region, and a link orders it before the next party. All threads run the same
text and wait only for what stands earlier in it, so each program ends. A piece is a line that has
weaker forms; the reference says whether taking one makes a race.

Usage: programs.py SEED
"""

import random
import sys
from dataclasses import dataclass, replace

ALL_LANES = 0xFFFFFFFF
SCOPES = ["cta", "cluster", "gpu", "sys"]
BLOCK, CLUSTER, DEVICE = range(3)
REGION_BYTES = 2048
# Shared memory starts with the flags and the mbarriers. Each group has its own global memory, and
# after those comes a part for the whole grid.
FLAG_BYTES, MBARRIER_BYTES, SPACE_BYTES = 2048, 2048, 24576
TYPES = {1: "u8", 2: "u16", 4: "u32", 8: "v2.u32", 16: "v4.u32"}

HEAD = """.version 8.7
.target sm_90a
.address_size 64
.entry k(.param .u64 data) {{
.reg .b32 %t, %lane, %warp, %block, %rank, %group, %s, %round, %i, %n, %a, %b, %m, %x, %v, %d<4>;
.reg .b64 %own, %all, %g, %w, %state; .reg .f32 %f<4>; .reg .pred %in, %p, %first;
.shared .align 1024 .b8 tile[{bytes}];
mov.u32 %t, %tid.x; and.b32 %lane, %t, 31; shr.u32 %warp, %t, 5; setp.eq.u32 %first, %t, 0;
mov.u32 %block, %ctaid.x; rem.u32 %rank, %block, {cluster}; div.u32 %group, %block, {cluster};
mov.u32 %s, tile; ld.param.u64 %all, [data]; mad.wide.u32 %own, %group, {bytes}, %all;
add.u64 %all, %all, {common};"""


def members(mask):
    return [i for i in range(mask.bit_length()) if mask >> i & 1]


@dataclass(frozen=True)
class Party:
    """The threads that are in one of these blocks, warps and lanes. Each is a mask."""

    blocks: int
    warps: int
    lanes: int

    @property
    def in_block(self):
        return self.warps.bit_count() * self.lanes.bit_count()

    @property
    def size(self):
        return self.blocks.bit_count() * self.in_block

    def __or__(self, other):
        return Party(self.blocks | other.blocks, self.warps | other.warps, self.lanes | other.lanes)


@dataclass(frozen=True)
class Place:
    offset: int
    home: int | None  # the rank of the block whose shared memory has it, or None in global memory


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.choose, self.between = self.random.choice, self.random.randint
        self.cluster = self.choose([1, 1, 2, 2, 3])
        self.groups = self.choose([1, 1, 1, 2, 2, 3, 3, 4, 18])
        self.warps = self.choose([1, 2] if self.groups > 4 else [1, 2, 2, 3, 4, 4])
        self.lines, self.setup, self.pieces = [], [], []
        self.labels = self.flags = self.mbarriers = self.named = 0
        self.regions = FLAG_BYTES + MBARRIER_BYTES
        self.groups_wait = False  # for each other

        self.start()
        for _ in range(self.between(1, 2)):
            holder = self.episode()
        if self.cluster > 1:
            self.emit("barrier.cluster.arrive; barrier.cluster.wait;")  # peers outlive accesses
        elif self.rounds == 1 and holder.lanes != ALL_LANES and self.chance(0.3):
            self.exit_early(holder)
        self.weakenings = self.choose([0, 0, 1, 1, 1, 1, 1, 2])
        self.weaken(self.weakenings)

    # Text

    def chance(self, probability):
        return self.random.random() < probability

    def emit(self, *lines):
        self.lines += lines

    def piece(self, line, *weaker):
        if weaker:
            self.pieces.append((len(self.lines), weaker))
        self.emit(line)

    def weaken(self, count):
        for at, weaker in self.random.sample(self.pieces, min(count, len(self.pieces))):
            self.lines[at] = f"{self.choose(weaker)} // was: {self.lines[at]}"

    def label(self):
        self.labels += 1
        return f"L{self.labels}"

    def text(self):
        common = self.groups * SPACE_BYTES
        head = HEAD.format(bytes=SPACE_BYTES, cluster=self.cluster, common=common)
        return "\n".join(
            [head, *self.setup, *self.lines, "ret; }", f"// {' '.join(self.arguments())}\n"]
        )

    def arguments(self):
        return [
            f"--grid={self.groups * self.cluster}",
            f"--cluster={self.cluster}",
            f"--block={32 * self.warps}",
            f"--arg=u8[{(self.groups + 1) * SPACE_BYTES}]=0",
            "--max-steps=1000000",
        ]

    # Parties

    def some(self, mask, alone=0.5):
        if self.chance(alone):
            return 1 << self.choose(members(mask))
        return self.choose([mask, mask & self.random.getrandbits(64) or mask])

    def party(self, near=None):
        lanes = self.choose([ALL_LANES, ALL_LANES, 0xFFFF, 0xFFFF0000, 0x55555555, 0xFF00, 0x3])
        party = Party(
            self.some(self.everyone.blocks),
            self.some(self.everyone.warps),
            self.some(lanes, alone=0.3),
        )
        if near and self.chance(0.5):
            party = replace(party, blocks=near.blocks)
            party = replace(party, warps=near.warps) if self.chance(0.5) else party
        while party.size > 256:
            party = replace(party, lanes=self.some(party.lanes))
        return party

    def leaders(self, party):
        """One thread in each block of the party."""
        near = self.choose([party, party, self.everyone])
        return Party(party.blocks, self.some(near.warps, 1), self.some(near.lanes, 1))

    def distance(self, party):
        blocks = members(party.blocks)
        if len(blocks) == 1:
            return BLOCK
        return CLUSTER if blocks[0] // self.cluster == blocks[-1] // self.cluster else DEVICE

    def enter(self, party):
        """Threads outside the party branch to the label that this gives."""
        end = self.label()
        self.emit(
            f"shr.u64 %w, {party.blocks}, {self.block}; cvt.u32.u64 %x, %w; "
            f"shr.u32 %m, {party.warps}, %warp; and.b32 %x, %x, %m; "
            f"shr.u32 %m, {party.lanes}, %lane; and.b32 %x, %x, %m; "
            f"and.b32 %x, %x, 1; setp.ne.u32 %in, %x, 0; @!%in bra {end}; // {party}"
        )
        return f"{end}:"

    def by(self, party, line, *weaker):
        end = self.enter(party)
        self.piece(line, *weaker)
        self.emit(end)

    def number(self, party):
        """Puts the thread's number within the party in %n."""
        self.emit(
            f"shl.b64 %w, -1, {self.block}; not.b64 %w, %w; and.b64 %w, %w, {party.blocks}; "
            "popc.b64 %n, %w;"
        )
        for index, mask in ("%warp", party.warps), ("%lane", party.lanes):
            self.lines[-1] += (
                f" shl.b32 %m, -1, {index}; not.b32 %m, %m; and.b32 %m, %m, {mask}; "
                f"popc.b32 %m, %m; mad.lo.u32 %n, %n, {mask.bit_count()}, %m;"
            )

    # Places

    def rank_of(self, party):
        return members(party.blocks)[0] % self.cluster

    def is_local(self, place, party):
        return all(block % self.cluster == place.home for block in members(party.blocks))

    def address(self, place, party, offset="0", register="%a"):
        """Works out an address, and gives its state space and its operand."""
        if place.home is None:
            self.emit(f"cvt.u64.u32 %g, {offset}; add.u64 %g, %g, {self.base};")
            return "global", f"[%g+{place.offset}]"
        self.emit(f"add.u32 {register}, %s, {offset};")
        if self.is_local(place, party):
            return "shared", f"[{register}+{place.offset}]"
        self.emit(f"mapa.shared::cluster.u32 {register}, {register}, {place.home};")
        return "shared::cluster", f"[{register}+{place.offset}]"

    def new_region(self, home):
        self.regions += REGION_BYTES
        return Place(self.regions - REGION_BYTES, home)

    def new_flag(self, party):
        """Some flags share a line, and some do not."""
        self.flags += self.choose([4, 4, 32])
        if self.distance(party) == DEVICE or self.chance(0.5):
            return Place(self.flags, None)
        self.setup.append(f"@%first st.shared.u32 [%s+{self.flags}], 0;")
        return Place(self.flags, self.choose(members(party.blocks)) % self.cluster)

    def new_mbarrier(self, arrivals, home):
        self.mbarriers += 8
        offset = FLAG_BYTES + self.mbarriers
        self.setup.append(f"@%first mbarrier.init.shared.b64 [%s+{offset}], {arrivals};")
        return Place(offset, home)

    # Orderings

    def scope(self, distance):
        return SCOPES[self.choose([distance, distance, self.between(distance, 3)])]

    def fence(self, semantics, distance):
        """Gives a fence and its weaker forms."""
        scope = self.scope(distance)
        forms = [f"fence.{it}.{scope};" for it in (semantics, "acq_rel", "sc")]
        if scope != "cluster":
            forms.append(f"membar.{scope.replace('gpu', 'gl')};")
        side = "cta" if semantics == "release" else "cluster"
        restricted = f"fence.{semantics}.sync_restrict::shared::{side}.cluster;"
        if distance < DEVICE and self.region.home is not None and self.chance(0.2):
            forms = [restricted]

        opposite = "acquire" if semantics == "release" else "release"
        weaker = ["", "", f"fence.{opposite}.{scope};", restricted]
        weaker += [f"fence.acq_rel.{it};" for it in SCOPES[:distance]]
        if semantics == "release":
            weaker.append("fence.mbarrier_init.release.cluster;")
        return self.choose(forms), *weaker

    def ordered(self, form, semantics, distance):
        """Fills the {} of an instruction in, and gives that and its weaker forms."""
        scope = self.scope(distance)
        weaker = [f"{semantics}.{it}" for it in SCOPES[:distance]]
        if semantics != "relaxed":
            weaker.append(f"relaxed.{scope}")
        return [form.format(it) for it in (f"{semantics}.{scope}", *weaker)]

    def spin(self, attempt, test):
        again = self.label()
        self.emit(f"{again}:")
        self.piece(*attempt)
        self.emit(f"{test} @!%p bra {again};")

    # Links. Each orders all that one party has done before all that the other does next.

    def link(self, a, b, depth=0):
        both = a | b
        if a == b and a.size == 1:
            return
        ways = [self.by_flag] * 3
        if depth < 2:
            ways += [self.by_third_party, self.by_leaders, self.by_leaders]
        if self.distance(both) == BLOCK:
            ways += [self.by_block_barrier] * 3
            ways += [self.by_warp_barrier] * 8 * (both.warps.bit_count() == 1)
        if self.distance(both) < DEVICE:
            ways += [self.by_mbarrier] * 3 + [self.by_cluster_barrier] * (self.cluster > 1)
        self.choose(ways)(a, b, depth + 1)

    def by_third_party(self, a, b, depth):
        third = self.party(self.choose([a, b]))
        self.link(a, third, depth)
        self.link(third, b, depth)

    def by_warp_barrier(self, a, b, depth=0):
        both = a | b
        lanes = self.choose([both.lanes, both.lanes | self.some(ALL_LANES), ALL_LANES])
        end = self.enter(replace(both, lanes=lanes))
        weaker = ["", f"shfl.sync.idx.b32 %x, %t, %lane, 31, {lanes};"]
        for half in 0xFFFF, 0x55555555, a.lanes:
            weaker.append(
                f"shr.u32 %x, {half}, %lane; and.b32 %x, %x, 1; setp.ne.u32 %p, %x, 0; "
                f"selp.b32 %m, {lanes & half}, {lanes & ~half}, %p; bar.warp.sync %m;"
            )
        self.piece(f"bar.warp.sync {lanes};", *self.removal(*weaker))
        self.emit(end)

    def by_block_barrier(self, a, b, depth=0):
        """Within each of their blocks."""
        both = replace(a | b, lanes=ALL_LANES)
        if self.named == 15 or self.chance(0.4):
            form = self.choose(["barrier.sync 0;", "barrier.red.or.pred %p, 0, %first;"])
            self.by(replace(both, warps=self.everyone.warps), form, *self.removal(""))
            return

        self.named += 1
        operands = f"{self.named}, {32 * both.warps.bit_count()};"
        if both.warps & ~b.warps:
            self.by(replace(both, warps=both.warps & ~b.warps), f"barrier.arrive {operands}")
        weaker = self.removal(f"barrier.arrive {operands}")
        self.by(replace(both, warps=b.warps), f"barrier.sync {operands}", *weaker)

    def removal(self, *weaker):
        """A loop that lost a wait could hang, or run ahead by a phase."""
        return weaker if self.rounds == 1 else ()

    def by_cluster_barrier(self, a, b, depth=0):
        first = members(a.blocks)[0] // self.cluster * self.cluster
        cluster = replace(self.everyone, blocks=(1 << self.cluster) - 1 << first)
        is_relaxed = self.chance(0.3)
        if is_relaxed:
            self.by(a, *self.fence("release", CLUSTER))
        end = self.enter(cluster)
        relaxed = "barrier.cluster.arrive.relaxed;"
        self.piece(*([relaxed] if is_relaxed else ["barrier.cluster.arrive;", relaxed]))
        self.emit("barrier.cluster.wait;", end)

    def await_phase(self, party, mbarrier, distance):
        end = self.enter(party)
        self.emit("and.b32 %b, %round, 1;")
        form = f"mbarrier.try_wait.parity.{{}}.shared.b64 %p, [%s+{mbarrier.offset}], %b;"
        is_relaxed = self.chance(0.2)
        attempts = self.ordered(form, "relaxed" if is_relaxed else "acquire", distance)
        attempts = [it.replace(".gpu", ".cluster").replace(".sys", ".cluster") for it in attempts]
        self.spin([*attempts, *self.removal("setp.eq.u32 %p, 0, 0;")], "")
        if is_relaxed:
            self.piece(*self.fence("acquire", distance))
        self.emit(end)

    def by_mbarrier(self, a, b, depth=0):
        for block in members(b.blocks):
            waiting = replace(b, blocks=1 << block)
            distance = self.distance(a | waiting)
            mbarrier = self.new_mbarrier(a.size, block % self.cluster)
            end = self.enter(a)
            is_relaxed = self.chance(0.2)
            if is_relaxed:
                self.piece(*self.fence("release", distance))
            space, at = self.address(mbarrier, a)
            form = f"mbarrier.arrive.{{}}.{space}.b64 _, {at};"
            forms = self.ordered(form, "relaxed" if is_relaxed else "release", distance)
            self.piece(
                *[it.replace(".gpu", ".cluster").replace(".sys", ".cluster") for it in forms]
            )
            self.emit(end)
            self.await_phase(waiting, mbarrier, distance)

    def raise_flag(self, party, flag, distance, semantics):
        """Adds the size of the party to the flag."""
        space, at = self.address(flag, party)
        forms = [f"red.{{}}.{space}.add.u32 {at}, 1;", f"atom.{{}}.{space}.add.u32 %x, {at}, 1;"]
        if party.size == 1:
            self.emit("add.u32 %v, %round, 1;")
            store = f"st.{{}}.{space}.u32 {at}, %v;"
            forms += [store, store, f"atom.{{}}.{space}.exch.b32 %x, {at}, %v;"]
            if semantics == "release" and self.chance(0.2):
                self.piece(*self.ordered(store.replace("%v", "%round"), semantics, distance))
                semantics = "relaxed"
            elif semantics == "relaxed" and self.chance(0.3):
                self.piece(store.format("volatile"), store.format("weak"))
                return
        self.piece(*self.ordered(self.choose(forms), semantics, distance))

    def poll_flag(self, party, flag, distance, semantics, count):
        space, at = self.address(flag, party)
        load = f"ld.{{}}.{space}.u32 %x, {at};"
        self.emit(f"mad.lo.u32 %b, %round, {count}, {count};")
        test = "setp.ge.u32 %p, %x, %b;"
        if semantics == "relaxed" and self.chance(0.3):
            self.spin([load.format("volatile")], test)
        elif semantics == "acquire" and self.chance(0.2):
            self.spin(self.ordered(load, "relaxed", distance), test)
            self.piece(*self.ordered(load, semantics, distance))
        else:
            atomic = f"atom.{{}}.{space}.or.b32 %x, {at}, 0;"
            form = atomic if party.size <= 4 and count > 1 and self.chance(0.4) else load
            self.spin(self.ordered(form, semantics, distance), test)

    def by_flag(self, a, b, depth=0, fenced=(False, False)):
        """fenced says of each side whether other threads have its fence."""
        distance = self.distance(a | b)
        flag = self.new_flag(a | b)
        has_fence = [not it and self.chance(0.5) for it in fenced]
        end = self.enter(a)
        if has_fence[0]:
            self.piece(*self.fence("release", distance))
        self.raise_flag(a, flag, distance, "relaxed" if has_fence[0] or fenced[0] else "release")
        self.emit(end)

        end = self.enter(b)
        semantics = "relaxed" if has_fence[1] or fenced[1] else "acquire"
        self.poll_flag(b, flag, distance, semantics, a.size)
        if has_fence[1]:
            self.piece(*self.fence("acquire", distance))
        self.emit(end)

    def within_blocks(self, a, b):
        ways = [self.by_block_barrier]
        ways += [self.by_warp_barrier] * ((a | b).warps.bit_count() == 1)
        ways += [self.by_mbarrier] * (a.blocks.bit_count() == 1)
        self.choose(ways)(a, b)

    def by_leaders(self, a, b, depth):
        """One thread of each block passes the flag, and perhaps the others have the fences."""
        writers, readers = self.leaders(a), self.leaders(b)
        fenced = self.chance(0.4), self.chance(0.4)
        distance = self.distance(a | b)
        if fenced[0]:
            self.by(a, *self.fence("release", distance))
        self.within_blocks(a, writers)
        self.by_flag(writers, readers, depth, fenced)
        self.within_blocks(readers, b)
        if fenced[1]:
            self.by(b, *self.fence("acquire", distance))

    # Work on the region

    def spread(self, party, size, repeats=1, may_share=False):
        """Puts an offset in %x for thread %n and repeat %i. Only with may_share can two be one."""
        slots = self.choose([REGION_BYTES, 256, 64]) // size
        while slots < party.size * repeats and slots * size < REGION_BYTES and not may_share:
            slots *= 2
        strides = [1, 1, 1, slots - 1, 3, self.between(0, slots) | 1]
        strides += [it for it in (2, 4, 16) if it * party.size * repeats <= slots or may_share]
        stride = self.choose(strides + [0] * 3 * may_share)
        divisor = self.choose([1, 1, 2, 8]) if may_share else 1
        self.emit(
            f"mad.lo.u32 %x, %i, {party.size}, %n; div.u32 %x, %x, {divisor}; "
            f"mad.lo.u32 %x, %x, {stride}, {self.choose([0, 0, 1, self.between(0, slots)])}; "
            f"xor.b32 %x, %x, {self.choose([0, 0, 0, 1, 5])}; "
            f"and.b32 %x, %x, {slots - 1}; mul.lo.u32 %x, %x, {size};"
        )

    def begin_loop(self):
        again = self.label()
        self.emit(f"mov.u32 %i, 0; {again}:")
        return again

    def end_loop(self, again, repeats):
        self.emit(f"add.u32 %i, %i, 1; setp.lt.u32 %p, %i, {repeats}; @%p bra {again};")

    def fitting_size(self, party, sizes):
        return self.choose([it for it in sizes if it * party.size <= REGION_BYTES] or [None])

    def new_value(self, varies=True):
        """No byte of it is 0, and it is seldom that of another store."""
        unique = "%t" if varies else "0"
        self.emit(
            f"mad.lo.u32 %v, {self.block if varies else 0}, 131, {unique}; "
            f"mad.lo.u32 %v, %round, 77777, %v; add.u32 %v, %v, {self.between(0, 1 << 20)}; "
            "mul.lo.u32 %v, %v, 0x9e3779b1; or.b32 %v, %v, 0x80808080;"
        )

    def access(self, kind, size, space, at, semantics="weak"):
        words = ["%v"] * (size // 4) if kind == "st" else [f"%d{i}" for i in range(size // 4)]
        data = "{" + ", ".join(words) + "}" if size > 4 else "%v" if kind == "st" else "%d0"
        operands = f"{at}, {data}" if kind == "st" else f"{data}, {at}"
        return f"{kind}.{semantics}.{space}.{TYPES[size]} {operands};"

    def load(self, party):
        size = self.choose([1, 2, 4, 4, 4, 8, 16])
        repeats = self.choose([1, 1, 1, 3, 40 if party.size <= 64 else 2])
        if party.size <= 4 and self.groups <= 2 and self.chance(0.3):
            repeats = 1100  # more than the log of shared reads holds
        again = self.begin_loop()
        self.spread(party, size, repeats, may_share=True)
        space, at = self.address(self.region, party, "%x")
        semantics = self.choose(["weak"] * 6 + [f"relaxed.{self.scope(BLOCK)}"])
        read_only = self.access("ld", size, "global.nc", at).replace(".weak", "")
        weaker = [read_only] * (space == "global" and self.chance(0.3))
        self.piece(self.access("ld", size, space, at, semantics), *weaker)
        self.end_loop(again, repeats)

    def store(self, party):
        """Threads that share an address store one value there."""
        size = self.fitting_size(party, [1, 2, 4, 4, 4, 8, 16])
        repeats = min(self.choose([1, 1, 2, 8]), REGION_BYTES // size // party.size)
        are_equal = self.chance(0.2)
        self.new_value(varies=not are_equal)
        if are_equal and self.chance(0.5):
            self.piece("", "add.u32 %v, %v, %n;")
        again = self.begin_loop()
        self.spread(party, size, repeats, may_share=are_equal)
        space, at = self.address(self.region, party, "%x")
        if self.chance(0.3):
            load = self.access("ld", size, space, at)
            self.piece(*(["", load] if are_equal else [load]))
        semantics = self.choose(["weak"] * 6 + ["volatile", f"relaxed.{self.scope(BLOCK)}"])
        self.emit(self.access("st", size, space, at, semantics))
        if self.chance(0.3):
            self.emit(self.access("ld", size, space, at))
        self.end_loop(again, repeats)

    def update(self, party):
        repeats = self.choose([1, 1, 3])
        again = self.begin_loop()
        self.spread(party, 4, repeats, may_share=True)
        space, at = self.address(self.region, party, "%x")
        form = self.choose(
            [
                f"red.{{}}.{space}.add.u32 {at}, 1;",
                f"red.{{}}.{space}.add.f32 {at}, 1.0;",
                f"atom.{{}}.{space}.exch.b32 %d0, {at}, %t;",
                f"atom.{{}}.{space}.cas.b32 %d0, {at}, %t, 1;",
            ]
        )
        self.piece(*self.ordered(form, "relaxed", self.distance(party)))
        self.end_loop(again, repeats)

    def lock(self, party):
        """Each thread in turn changes the start of the region."""
        distance = self.distance(party)
        lock = self.new_flag(party)
        has_fences = self.chance(0.5)
        space, at = self.address(lock, party)
        forms = [
            f"atom.{{}}.{space}.cas.b32 %x, {at}, 0, 1;",
            f"atom.{{}}.{space}.exch.b32 %x, {at}, 1;",
        ]
        attempt = self.ordered(self.choose(forms), "relaxed" if has_fences else "acquire", distance)
        self.spin(attempt, "setp.eq.u32 %p, %x, 0;")
        if has_fences:
            self.piece(*self.fence("acquire", distance))

        self.new_value()
        place = self.address(self.region, party)
        self.emit(self.access("ld", 4, *place), self.access("st", 4, *place))

        if has_fences:
            self.piece(*self.fence("release", distance))
        space, at = self.address(lock, party)
        forms = [f"st.{{}}.{space}.u32 {at}, 0;", f"atom.{{}}.{space}.exch.b32 %x, {at}, 0;"]
        self.piece(
            *self.ordered(self.choose(forms), "relaxed" if has_fences else "release", distance)
        )

    def last_to_arrive(self, party):
        """Each thread stores a word and counts itself. The last reads all, and resets the count."""
        distance = self.distance(party)
        counter = self.new_flag(party)
        has_fences = self.chance(0.5)
        self.new_value()
        self.emit("shl.b32 %x, %n, 2;")
        self.emit(self.access("st", 4, *self.address(self.region, party, "%x")))
        if has_fences:
            self.piece(*self.fence("release", distance))
        space, at = self.address(counter, party)
        form = f"atom.{{}}.{space}.add.u32 %x, {at}, 1;"
        self.piece(*self.ordered(form, "relaxed" if has_fences else "acq_rel", distance))

        end = self.label()
        self.emit(f"setp.ne.u32 %p, %x, {party.size - 1}; @%p bra {end};")
        self.emit(f"st.{space}.u32 {at}, 0;")
        if has_fences:
            self.piece(*self.fence("acquire", distance))
        again = self.begin_loop()
        self.emit("shl.b32 %x, %i, 2;")
        self.emit(self.access("ld", 4, *self.address(self.region, party, "%x")))
        self.end_loop(again, party.size)
        self.emit(f"{end}:")

    def work(self, party):
        ways = [self.load] * 4 + [self.store] * 4 + [self.update]
        ways += [self.lock] * (party.size <= 16) + [self.last_to_arrive] * (self.rounds == 1)
        end = self.enter(party)
        self.number(party)
        self.choose(ways)(party)
        self.emit(end)

    # Asynchronous work. Each of these takes the region from one party, and gives the next.

    def in_home(self, party):
        """A party in the block that has the region, or else in any one block."""
        home = self.region.home
        return replace(party, blocks=self.some(party.blocks, 1) if home is None else 1 << home)

    def hand_to_async_proxy(self, holder, party):
        space = "global" if self.region.home is None else "shared::cta"
        other = "shared::cta" if self.region.home is None else "global"
        fence = self.choose(["fence.proxy.async;", f"fence.proxy.async.{space};"])
        forms = fence, "", f"fence.proxy.async.{other};"
        if self.chance(0.5):
            self.by(holder, *forms)
            self.link(holder, party)
        else:
            self.link(holder, party)
            self.by(party, *forms)

    def wait_for_groups(self, commit, wait, *weaker):
        later_groups = self.choose([0, 0, 1, 2])
        self.piece(commit, "")
        self.emit(*[commit] * later_groups)
        forms = [it.format(later_groups) for it in (wait, *weaker)]
        self.piece(*forms, wait.format(later_groups + 1), "")

    def ends_of_copy(self, party):
        """Gives the shared end and the global end. One of them is the region."""
        if self.region.home is None:
            return self.new_region(self.rank_of(party)), self.region
        return self.region, self.new_region(None)

    def small_copies(self, holder):
        party = self.in_home(self.party(holder))
        size = self.fitting_size(party, [4, 8, 16])
        shared, source = self.ends_of_copy(party)
        self.link(holder, party)
        end = self.enter(party)
        self.number(party)
        self.emit("mov.u32 %i, 0;")
        self.spread(party, size)
        to, origin = self.address(shared, party, "%x")[1], self.address(source, party, "%x")[1]
        self.emit(f"cp.async.ca.shared.global {to}, {origin}, {size};")

        if self.chance(0.3):
            mbarrier = self.new_mbarrier(party.size, shared.home)
            tie = f"cp.async.mbarrier.arrive.noinc.shared.b64 [%s+{mbarrier.offset}];"
            self.piece(tie, f"mbarrier.arrive.shared.b64 _, [%s+{mbarrier.offset}];")
            self.emit(end)
            waiting = replace(self.party(party), blocks=party.blocks)
            self.await_phase(waiting, mbarrier, BLOCK)
            self.link(party, waiting)  # for the stores that came before the copies
            return waiting
        if self.chance(0.3):
            self.piece("cp.async.wait_all;", "")
        else:
            self.wait_for_groups("cp.async.commit_group;", "cp.async.wait_group {};")
        self.emit(end)
        return party

    def range_of_copy(self):
        size = self.choose([16, 64, 512, REGION_BYTES])
        return self.choose([0, 0, 16 * self.between(0, (REGION_BYTES - size) // 16)]), size

    def bulk_load(self, holder):
        issuer = self.in_home(self.leaders(self.party(holder)))
        shared, source = self.ends_of_copy(issuer)
        offset, size = self.range_of_copy()
        mbarrier = self.new_mbarrier(1, shared.home)
        self.hand_to_async_proxy(holder, issuer)
        end = self.enter(issuer)
        to, origin = (
            self.address(shared, issuer, offset)[1],
            self.address(source, issuer, offset)[1],
        )
        at = f"[%s+{mbarrier.offset}]"
        self.emit(
            f"mbarrier.arrive.expect_tx.shared.b64 _, {at}, {size};",
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
            f"{to}, {origin}, {size}, {at};",
            end,
        )
        waiting = replace(self.party(issuer), blocks=issuer.blocks)
        self.await_phase(waiting, mbarrier, BLOCK)
        if self.chance(0.7):
            self.link(issuer, waiting)  # for the stores that came before the copy
        return waiting

    def bulk_store(self, holder):
        issuer = self.in_home(self.leaders(self.party(holder)))
        shared, destination = self.ends_of_copy(issuer)
        offset, size = self.range_of_copy()
        self.hand_to_async_proxy(holder, issuer)
        end = self.enter(issuer)
        origin = self.address(shared, issuer, offset)[1]
        to = self.address(destination, issuer, offset)[1]
        self.emit(f"cp.async.bulk.global.shared::cta.bulk_group {to}, {origin}, {size};")
        waits = ["cp.async.bulk.wait_group {};", "cp.async.bulk.wait_group.read {};"]
        if shared == self.region and self.rounds == 1 and self.chance(0.5):
            waits = waits[1:]
        self.wait_for_groups("cp.async.bulk.commit_group;", *waits)
        self.emit(end)
        return issuer

    def remote_stores(self, holder):
        home = self.region.home
        party = replace(self.party(holder), blocks=self.some(self.everyone.blocks ^ 1 << home))
        mbarrier = self.new_mbarrier(1, home)
        waiting = self.in_home(self.party())
        expect = (
            f"mbarrier.arrive.expect_tx.shared.b64 _, [%s+{mbarrier.offset}], {4 * party.size};"
        )
        leader = self.leaders(waiting)
        self.link(holder, leader)
        self.by(leader, expect)
        self.link(leader, party)

        end = self.enter(party)
        self.number(party)
        self.new_value()
        self.emit("mov.u32 %i, 0;")
        self.spread(party, 4)
        to, at = (
            self.address(self.region, party, "%x")[1],
            self.address(mbarrier, party, "0", "%b")[1],
        )
        self.emit(f"st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 {to}, %v, {at};", end)
        self.await_phase(waiting, mbarrier, CLUSTER)
        return waiting

    def multiply(self, holder):
        """A is all of the region, and B is its start."""
        party = self.in_home(self.everyone)
        self.hand_to_async_proxy(holder, party)
        end = self.enter(party)
        self.emit(
            f"bar.warp.sync -1; add.u32 %a, %s, {self.region.offset}; and.b32 %a, %a, 0x3ffff; "
            "shr.u32 %a, %a, 4; or.b32 %a, %a, 0x80000; mov.b64 %w, {%a, 16};",
            "wgmma.fence.sync.aligned;",
            "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
            "{%f0, %f1, %f2, %f3}, %w, %w, 0, 1, 1, 0, 0;",
        )
        self.wait_for_groups(
            "wgmma.commit_group.sync.aligned;", "wgmma.wait_group.sync.aligned {};"
        )
        self.emit(end)
        return party

    # Episodes

    def start(self):
        """Follows the setting up of the flags and the mbarriers."""
        if self.cluster == 1:
            self.emit("bar.sync 0;")
            return
        relaxed = "barrier.cluster.arrive.relaxed;"
        only_inits = f"fence.mbarrier_init.release.cluster; {relaxed}"
        self.piece("barrier.cluster.arrive;", relaxed, only_inits)
        self.emit("barrier.cluster.wait;")

    def exit_early(self, holder):
        """The other lanes of the holder's warps arrive for it."""
        self.by(holder, "ret;")
        others = replace(self.everyone, blocks=holder.blocks, lanes=ALL_LANES ^ holder.lanes)
        self.by(replace(others, lanes=ALL_LANES), "barrier.sync 0;", "")
        self.work(
            replace(others, blocks=self.some(others.blocks, 1), warps=self.some(others.warps, 1))
        )

    def step(self, holder):
        is_shared = self.region.home is not None
        if self.regions + 2 * REGION_BYTES <= SPACE_BYTES and self.chance(0.25):
            ways = [self.small_copies, self.bulk_load, self.bulk_store]
            ways += [self.remote_stores] * (is_shared and self.cluster > 1)
            ways += [self.multiply] * 2 * (is_shared and self.warps == 4)
            return self.choose(ways)(holder)
        party = self.party(holder)
        self.link(holder, party)
        self.work(party)
        return party

    def episode(self):
        """Either it spans the grid, or each group has a copy of it."""
        spans_grid = self.groups > 1 and self.chance(0.6)
        self.groups_wait |= spans_grid
        blocks = self.cluster * (self.groups if spans_grid else 1)
        self.block, self.base = ("%block", "%all") if spans_grid else ("%rank", "%own")
        self.everyone = Party((1 << blocks) - 1, (1 << self.warps) - 1, ALL_LANES)
        is_shared = not spans_grid and self.chance(0.7)
        self.region = self.new_region(self.between(0, self.cluster - 1) if is_shared else None)
        self.rounds = self.choose([1, 1, 1, 2, 3])

        again = self.label()
        self.emit(f"mov.u32 %round, 0; {again}:")
        first = holder = self.party()
        self.work(first)
        for _ in range(self.between(1, 4)):
            holder = self.step(holder)
        if self.rounds > 1:
            self.link(holder, first)
            self.emit("add.u32 %round, %round, 1;")
            self.emit(f"setp.lt.u32 %p, %round, {self.rounds}; @%p bra {again};")
        return holder


if __name__ == "__main__":
    program = Program(int(sys.argv[1]))
    print(program.text(), end="")

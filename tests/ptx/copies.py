"""Copies between global and shared memory: small, bulk, reducing, and by tensor maps."""

import itertools

from harness import HEAD, Launch, Row

SHARED = 8192
DUMP = f"""bar.sync 0; mov.u32 %i, %t; mov.u32 %v, %ctaid.x; mad.wide.u32 %out, %v, {SHARED}, %out;
dump: mad.lo.u32 %v, %i, 4, %s; ld.shared.u32 %v, [%v]; mad.wide.u32 %x, %i, 4, %out; st.global.u32 [%x], %v;
add.u32 %i, %i, 32; setp.lt.u32 %p, %i, {SHARED // 4}; @%p bra dump;"""
SIGNALLED = "mbarrier::complete_tx::bytes"
DRAINED = "@%first cp.async.bulk.commit_group; @%first cp.async.bulk.wait_group 0;"
MEET = "barrier.cluster.arrive; barrier.cluster.wait;"


def launch(name, body, given, blocks=1):
    """Shared memory starts with a pattern of moderate numbers, and the body may dump it."""
    text = f"""{HEAD}.entry copies(.param .u64 in, .param .u64 out) .reqntid 32 {{
.reg .b32 %t, %s, %i, %v, %bar, %far; .reg .b64 %in, %out, %x; .reg .pred %p, %first; .reg .b16 %all;
.shared .align 1024 .b8 tile[{SHARED}]; .shared .align 8 .b64 full;
ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
mov.u32 %t, %tid.x; mov.u32 %s, tile; mov.u32 %bar, full; mov.u32 %i, %t; setp.eq.u32 %first, %t, 0;
fill: mad.lo.u32 %v, %i, 4, %s; mad.lo.u32 %far, %i, 0x10001, 0x3c003800; st.shared.u32 [%v], %far;
add.u32 %i, %i, 32; setp.lt.u32 %p, %i, {SHARED // 4}; @%p bra fill;
@%first mbarrier.init.shared.b64 [%bar], 1; fence.proxy.async; {MEET}
{body}
}}"""
    options = [f"--grid={blocks}", f"--cluster={blocks}"]
    return Launch(text, options, [given, f"u8[{blocks * SHARED}]=0"], [Row(name)], ["0", "1"])


def awaited(copy, size):
    return f"""@%first mbarrier.arrive.expect_tx.shared.b64 _, [%bar], {size}; {copy}
again: mbarrier.try_wait.parity.shared.b64 %p, [%bar], 0; @!%p bra again; {MEET} {DUMP}"""


def small():
    for size, rest in [(4, ""), (8, ""), (16, ""), (16, ", %v"), (8, ", %p")]:
        body = f"""mad.wide.u32 %x, %t, 32, %in; mad.lo.u32 %far, %t, 16, %s; rem.u32 %v, %t, 17; setp.gt.u32 %p, %v, 9;
cp.async.ca.shared.global [%far], [%x], {size}{rest};"""
        yield launch(
            f"cp.async.{size}{rest[-1:]}", f"{body} cp.async.wait_all; {DUMP}", "u8[1024]=random"
        )
    arrival = "mad.wide.u32 %x, %t, 4, %in; mad.lo.u32 %far, %t, 4, %s; cp.async.ca.shared.global [%far], [%x], 4; cp.async.mbarrier.arrive.shared.b64 [%bar]; bar.sync 0;"
    yield launch("cp.async.mbarrier.arrive", arrival + awaited("", 0), "u8[1024]=random")


def bulk():
    data, load = "u8[4096]=random", f"cp.async.bulk.shared::cluster.global.{SIGNALLED}"
    yield launch(
        "bulk.load", awaited(f"@%first {load} [%s+32], [%in+16], 1040, [%bar];", 1040), data
    )
    yield launch(
        "bulk.store",
        f"@%first cp.async.bulk.global.shared::cta.bulk_group [%in+48], [%s+16], 528; {DRAINED}",
        data,
    )
    own = "mov.u32 %v, %cluster_ctarank; mad.lo.u32 %far, %v, 256, %s; mad.wide.u32 %x, %v, 512, %in; mov.b16 %all, 15;"
    yield launch(
        "bulk.multicast",
        awaited(f"{own} @%first {load}.multicast::cluster [%far], [%x], 256, [%bar], %all;", 1024),
        data,
        4,
    )
    own = own.replace("%v, 512", "%v, 256").replace("%all, 15", "%all, 0xffff")
    yield launch(
        "bulk.multicast.16",
        awaited(f"{own} @%first {load}.multicast::cluster [%far], [%x], 256, [%bar], %all;", 4096),
        data,
        16,
    )
    other = "mov.u32 %v, %cluster_ctarank; xor.b32 %v, %v, 1; mapa.shared::cluster.u32 %far, %s, %v; mapa.shared::cluster.u32 %i, %bar, %v;"
    between = f"shared::cluster.shared::cta.{SIGNALLED}"
    yield launch(
        "bulk.between",
        awaited(f"{other} @%first cp.async.bulk.{between} [%far], [%s+4096], 512, [%i];", 512),
        data,
        2,
    )
    yield launch(
        "bulk.between.add",
        awaited(
            f"{other} @%first cp.reduce.async.bulk.{between}.add.u32 [%far], [%s+4096], 512, [%i];",
            512,
        ),
        data,
        2,
    )
    other += " mad.lo.u32 %far, %t, 16, %far;"
    yield launch(
        "st.async",
        awaited(
            f"{other} st.async.shared::cluster.{SIGNALLED}.v2.b32 [%far], {{%t, %v}}, [%i];", 256
        ),
        data,
        2,
    )
    yield launch(
        "red.async",
        awaited(
            f"{other} red.async.relaxed.cluster.shared::cluster.{SIGNALLED}.add.u32 [%far], %t, [%i];",
            128,
        ),
        data,
        2,
    )
    for name in [
        "add.u32",
        "add.u64",
        "add.f32",
        "add.f64",
        "add.noftz.f16",
        "add.noftz.bf16",
        "min.s32",
        "max.u64",
        "min.f16",
        "inc.u32",
        "dec.u32",
        "and.b32",
        "xor.b64",
    ]:
        kind = name.rpartition(".")[2]
        copy = f"@%first cp.reduce.async.bulk.global.shared::cta.bulk_group.{name} [%in], [%s], 512; {DRAINED}"
        yield launch(f"bulk.{name}", copy, f"{kind if 'f' in kind else 'u32'}[256]=random")


def tensors():
    """Each has its buffer, its settings, the corner of the box, and how many bytes that has."""
    maps = [
        (
            f"dims=80x40; box={max(span, 32) // 2}x24; swizzle={span}",
            "f16[3200]",
            "8, 3",
            max(span, 32) * 24,
        )
        for span in (0, 32, 64, 128)
    ]
    maps += [
        ("dims=100; box=64", "u32[100]", "60", 256),
        ("dims=30x9; strides=128; box=16x8", "f32[288]", "20, 4", 512),
        ("dims=16x6x5; box=8x4x3", "f64[480]", "8, 1, 3", 768),
        ("dims=32x4x3x2; box=32x2x2x2; swizzle=32", "u8[768]", "0, 1, 1, 0", 256),
        ("dims=8x3x3x3x3; box=8x2x2x2x2", "bf16[648]", "0, 2, 0, 1, 2", 256),
        ("dims=32x20; box=8x12; steps=1x3", "u32[640]", "4, 2", 128),
        ("dims=32x20; box=8x16; swizzle=128", "u32[640]", "4, 2", 512),
    ]
    loaded = [
        (f"dims=16x8; box=16x8; {extra}", buffer, "-8, -2", size)
        for extra, buffer, size in [
            ("fill=nan", "f32[128]", 512),
            ("fill=nan", "f16[128]", 256),
            ("type=tf32", "f32[128]", 512),
        ]
    ]
    for (settings, buffer, corner, size), way in [
        *itertools.product(maps, ["load", "store"]),
        *((m, "load") for m in loaded),
        (maps[0], "add"),
        (maps[5], "add"),
        (maps[4], "xor"),
    ]:
        axes, tensor = f"bulk.tensor.{corner.count(',') + 1}d", f"[%in, {{{corner}}}]"
        if way == "load":
            body = awaited(
                f"@%first cp.async.{axes}.shared::cluster.global.{SIGNALLED} [%s+128], {tensor}, [%bar];",
                size,
            )
        else:
            opcode = (
                f"cp.async.{axes}.global.shared::cta"
                if way == "store"
                else f"cp.reduce.async.{axes}.global.shared::cta.{way}"
            )
            body = f"@%first {opcode}.bulk_group {tensor}, [%s+128]; {DRAINED}"
        yield launch(
            f"{way}:{buffer}:{settings}".replace(" ", ""),
            body,
            f"tensormap{{{buffer}=random; {settings}}}",
        )


def launches():
    return [*small(), *bulk(), *tensors()]

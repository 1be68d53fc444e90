"""Turns the probe's description of an opcode into the operands and modifiers of a table row."""

import re

from survey import Opcode

from tables import Format

# LLVM 22's AMDGPU::OperandType, for operands that take a constant as well as a register.
SOURCE_TYPES = {
    "i16": (15, 27),
    "f16": (19, 31),
    "bf16": (18, 30),
    "i32": (13, 28, 41),
    "f32": (16, 32, 42),
    "i64": (14, 29),
    "f64": (17, 33, 43),
    "i16x2": (23, 34),
    "f16x2": (21, 22, 36),
    "bf16x2": (20, 35),
    "i32x2": (25,),
    "f32x2": (26,),
}
SOURCE_TYPE = {number: name for name, numbers in SOURCE_TYPES.items() for number in numbers}
BRANCH_TARGET, LITERAL_16 = 4, 39

REGISTER_FIELDS = [
    "vdst",
    "sdst",
    "src0",
    "src1",
    "src2",
    "vaddr",
    "data0",
    "data1",
    "vdata",
    "sdata",
    "sbase",
    "srsrc",
    "saddr",
]

# Operands whose presence or width follows from other bits, which the decoder works out.
COMPUTED = {
    ("buffer", "vaddr"): "buffer_address",
    ("tbuffer", "vaddr"): "buffer_address",
    ("flat", "vaddr"): "flat_address",
    ("flat", "saddr"): "flat_base",
}

# Immediates of scalar instructions that have a syntax of their own.
IMMEDIATES = {
    "s_endpgm": "optional",
    "s_waitcnt": "waitcnt",
    "s_(waitcnt_depctr|wait_alu)": "depctr",
    "s_delay_alu": "delay",
    "s_sendmsg.*": "message",
    "s_[gs]etreg.*": "hwreg",
    "s_set_gpr_idx_.*": "index_mode",
}

# Results whose access LLVM's descriptors do not give.
RESULT_ACCESS = {"s_(cmov|bitset).*": "<>", "[sv]_movrel.*": ">"}

# Rows whose operands cannot be told from the sample.
IRREGULAR = {
    "exp(ort)?": "target:export_target " + " ".join(f"src{i}:export_source" for i in range(4)),
    "ds_gws_(init|barrier|sema_br)": "vaddr:av32",
    "s_setreg_imm32_b32": "simm:hwreg literal:i32",
    "s_set_gpr_idx_on": "src0:i32 src1:index_mode",
    "s_sendmsg_rtn_b32": ">sdst:s32 src0:message",
    "s_sendmsg_rtn_b64": ">sdst:s64 src0:message",
    "s_barrier_(signal|signal_isfirst|init|join)|s_wakeup_barrier": "src0:i32",
    "s_get_barrier_state": ">sdst:s32 src0:i32",
    "s_atc_probe": "sdata:decimal sbase:s64 offset:scalar_offset",
    "s_atc_probe_buffer": "sdata:decimal sbase:s128 offset:scalar_offset",
    "s_prefetch_(inst|data)": "sbase:s64 offset:signed soffset:s32 sdata:decimal",
    "s_buffer_prefetch_data": "sbase:s128 offset:signed soffset:s32 sdata:decimal",
    "s_prefetch_.*_pc_rel": "offset:signed soffset:s32 sdata:decimal",
    "v_mfma_f32_16x16x128_f8f6f4": ">vdst:av128 src0:matrix src1:matrix src2:f32*4",
    "v_mfma_f32_32x32x64_f8f6f4": ">vdst:av512 src0:matrix src1:matrix src2:f32*16",
}


def lookup(table: dict[str, str], mnemonic: str) -> str | None:
    return next((value for key, value in table.items() if re.fullmatch(key, mnemonic)), None)


def extension_of(opcode: Opcode) -> str | None:
    found = re.search("_(sdwa|dpp8|dpp)", opcode["name"])
    return found[1] if found else None


def register_type(operand: Opcode, wave_mask: bool) -> str:
    kind, bits = operand["class"], operand["bits"]
    if operand["type"] in SOURCE_TYPE and not wave_mask:
        name = SOURCE_TYPE[operand["type"]]
        natural = 64 if re.search("64|32x2", name) else 32
        return name + (".h" if bits == 16 else f"*{bits // 32}" if bits > natural else "")
    if kind.startswith("S"):
        return "mask" if wave_mask else f"s{bits}"
    if bits == 16:
        return "v16.h"
    return ("av" if kind.startswith("AV") else "a" if kind.startswith("A") else "v") + str(bits)


def source_modifiers(opcode: Opcode, operand: Opcode) -> str:
    """~ marks a source that takes neg and abs, and ^ one that takes sext."""
    texts = [text for other in opcode["operands"] for _, text in other.get("trials", [])]
    name = operand["text"]
    if any(f"sext({name})" in text for text in texts):
        return "^"
    return "~" if any(f"-{name}" in text for text in texts) else ""


def register_operand(opcode: Opcode, token: str, format: Format, wave: int) -> str | None:
    same = [operand for operand in opcode["operands"] if operand.get("text") == token]
    moved = max((int(operand["moved"], 16) for operand in same), default=0)
    if not moved:
        return None
    operand = next(operand for operand in same if int(operand["moved"], 16))
    fields = [*REGISTER_FIELDS, "soffset"]
    name = next(
        (n for n in fields if n in format.fields and not moved & ~format.fields[n].mask), None
    )
    if name is None:
        return None
    mnemonic = opcode["text"].split()[0]
    is_mask = (
        format.name == "vop3"
        and operand["class"].startswith("S")
        and operand["bits"] == wave
        and (name in ("sdst", "src2") or (name == "vdst" and mnemonic.startswith("v_cmp")))
    )
    kind = COMPUTED.get((format.name, name)) or register_type(operand, is_mask)
    tied = any(o["tied"] >= 0 and opcode["operands"][o["tied"]] in same for o in opcode["operands"])
    access = "<>" if tied else ">" if operand["written"] else ""
    if name in ("sdst", "vdst"):
        access = lookup(RESULT_ACCESS, mnemonic) or access
    if "_RTN" in opcode["name"] and access and format.name in ("buffer", "flat", "smem"):
        access = "<?" if tied else "?"
    if format.name in ("buffer", "tbuffer", "flat", "ds"):
        # The format says whether data can be in AGPRs, and classes.txt which half a load fills.
        kind = kind.replace("av", "v")
        access = access.replace("<", "") if "d16" in mnemonic else access
    if opcode["name"].endswith(("_acd", "_vcd")) and name == "vdst":
        kind = f"av{operand['bits']}"
    return f"{access}{name}:{kind}{source_modifiers(opcode, operand)}"


def immediate_operand(opcode: Opcode, token: str, format: Format, is_result: bool) -> str:
    types = [operand["type"] for operand in opcode["operands"]]
    if token in ("vcc", "vcc_lo"):
        return ">vcc:mask" if is_result else "vcc:mask"
    if token == "attr0.x":
        return "attr:attribute"
    if token == "p10":
        return ("src1" if format.name == "vop3" else "src0") + ":parameter"
    if format.name in ("sopp", "sopk"):
        plain = "label" if BRANCH_TARGET in types else "hex" if token == "0x0" else "small"
        return f"simm:{lookup(IMMEDIATES, opcode['text'].split()[0]) or plain}"
    if token == "0x0":
        return "literal:k16" if LITERAL_16 in types else "literal:k32"
    raise ValueError(f"cannot place {token!r} in {opcode['name']}: {opcode['text']}")


def image_operands(mnemonic: str) -> list[str]:
    if "bvh" in mnemonic:
        size = 320 if re.search("bvh8|dual", mnemonic) else 128
        return [f">vdata:v{size}", "vaddr:ray", "srsrc:s128"]
    access = "<?" if "atomic" in mnemonic else "" if "store" in mnemonic else ">"
    sampler = ["ssamp:s128"] if re.search("sample|gather|get_lod", mnemonic) else []
    return [f"{access}vdata:texels", "vaddr:image_address", "srsrc:s256", *sampler]


def absent_address(earlier: list[str]) -> str:
    return "saddr:flat_base" if "vaddr:flat_address" in earlier else "vaddr:flat_address"


def plain_operands(opcode: Opcode, text: str, format: Format, wave: int) -> list[str]:
    parts = re.sub(r"\([^)]*\)|:\[[^\]]*\]", "", text).partition(" ")[2].split(", ")
    tokens = [part.split()[0] for part in parts if part]
    if format.name == "smem" and len(tokens) > 1:
        offset_at = 1 if "dcache" in text else 2
        registers = [register_operand(opcode, t, format, wave) for t in tokens[:offset_at]]
        return [*map(str, registers), "offset:scalar_offset"]
    operands: list[str] = []
    for token in tokens:
        if token in ("gds", "lds"):
            continue
        carries_out = len(operands) == (0 if format.name == "vopc" else 1)
        operands.append(
            register_operand(opcode, token, format, wave)
            or (absent_address(operands) if token == "off" else None)
            or immediate_operand(opcode, token, format, carries_out)
        )
    return ["simm:optional"] if text == "s_endpgm" else operands


def printed_modifiers(opcode: Opcode) -> set[str]:
    texts = [text for operand in opcode["operands"] for _, text in operand.get("trials", [])]
    words = {word for text in [opcode["text"], *texts] for word in re.findall(r" (\w+)", text)}
    renamed = {"mul": "omod", "neg": "matrix_neg"}
    return {renamed.get(word, word) for word in words}


def modifiers(opcode: Opcode, variants: list[Opcode], format: Format) -> list[str]:
    if format.name not in ("vop3", "vop3p", "vinterp", "ds"):
        return []
    names = printed_modifiers(opcode)
    whole = [variant for variant in variants if "_fake16" in variant["name"]]
    if whole and "op_sel" in names - printed_modifiers(whole[0]):
        names = names - {"op_sel"} | {"half_sel"}
    if "byte_sel" in names and opcode["text"].startswith("v_cvt_f32"):
        names = names - {"byte_sel"} | {"source_byte"}
    if "swizzle" in opcode["text"]:
        names = names - {"offset"} | {"swizzle"}
    return [f"+{name}" for name in format.modifiers if name in names]


def implicit(opcode: Opcode, operands: list[str], format: Format) -> list[str]:
    """Registers that no operand names. When an instruction uses m0 is in classes.txt instead."""
    found = []
    for prefix, registers in (("", opcode["reads"]), (">", opcode["writes"])):
        for name in sorted({register.lower().removesuffix("_lo") for register in registers}):
            if name == "exec" and not prefix and not format.name.startswith("sop"):
                continue
            if name == "m0" and not prefix or name not in ("scc", "vcc", "exec", "m0"):
                continue
            if f"{prefix}{name}:mask" not in operands:
                found.append(prefix + name)
    return found


def source_types(opcode: Opcode) -> list[str]:
    return [SOURCE_TYPE[o["type"]] for o in opcode["operands"] if o["type"] in SOURCE_TYPE]


def describe(
    opcode: Opcode, variants: list[Opcode], twin: Opcode | None, format: Format, wave: int
) -> tuple[str, str]:
    """Returns the mnemonic and the signature. twin is the 64-bit form of a 32-bit instruction."""
    text = opcode["text"]
    if format.name in ("vopdx", "vopdy"):
        text = text.split(" :: ")[format.name == "vopdy"]
    mnemonic = text.split()[0]
    if irregular := lookup(IRREGULAR, mnemonic):
        operands = irregular.split()
    elif format.name in ("image", "sample"):
        operands = image_operands(mnemonic)
    else:
        operands = plain_operands(opcode, text, format, wave)
    # Only the 64-bit form tells that the second source is a half.
    if twin and source_types(twin)[1:2] in (["i16"], ["f16"], ["bf16"]):
        operands = [operand.replace("src1:v32", "src1:v16") for operand in operands]
    if format.name in ("vopdx", "vopdy"):
        hidden = ["vcc"] if "cndmask" in mnemonic else []
    else:
        hidden = implicit(opcode, operands, format)
    return mnemonic, " ".join([*operands, *modifiers(opcode, variants, format), *hidden])

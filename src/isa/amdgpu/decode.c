#include "isa/amdgpu/decode.h"

#include "isa/amdgpu/operands.h"

enum { PREFIX_BITS = 9, MOST_OPCODES = 1024, NO_ROW = 0xffff };

struct amd_decoder {
    uint8_t isa, wave_size;
    /* The formats that a first word's top bits allow, up to NULL. */
    const amd_format *by_prefix[1 << PREFIX_BITS][3];
    const amd_format *second_of_pair;
    uint16_t rows[AMD_FORMAT_KINDS][MOST_OPCODES];
};

static void add_format(amd_decoder *decoder, const amd_format *format)
{
    if (format->kind == AMD_VOPDY) {
        decoder->second_of_pair = format;
        return;
    }
    for (uint32_t prefix = 0; prefix < 1 << PREFIX_BITS; prefix++) {
        const amd_format **slots = decoder->by_prefix[prefix];
        bool allowed = ((format->match >> (32 - PREFIX_BITS) ^ prefix) &
                        format->mask >> (32 - PREFIX_BITS)) == 0;
        /* Formats come most specific first, and at most two that share a prefix can match. */
        if (allowed && !slots[1])
            slots[slots[0] != NULL] = format;
    }
}

static amd_decoder *build_decoder(unsigned isa, unsigned wave_size)
{
    amd_decoder *decoder = g_new0(amd_decoder, 1);
    decoder->isa = (uint8_t)isa;
    decoder->wave_size = (uint8_t)wave_size;
    memset(decoder->rows, 0xff, sizeof decoder->rows);
    for (size_t i = 0; i < amd_format_count; i++)
        if (amd_isa_in(isa, amd_formats[i].isas))
            add_format(decoder, &amd_formats[i]);
    for (size_t i = 0; i < amd_encoding_count; i++) {
        const amd_encoding *encoding = &amd_encodings[i];
        const amd_row *row = &amd_rows[encoding->row];
        if (amd_isa_in(isa, encoding->isas) && (!row->wave_size || row->wave_size == wave_size))
            decoder->rows[row->format][encoding->opcode] = encoding->row;
    }
    return decoder;
}

const amd_decoder *amd_decoder_for(unsigned isa, unsigned wave_size)
{
    static amd_decoder *decoders[ISA_COUNT][2];
    static GMutex lock;
    bool is_wave32 = amd_isa_has(isa, FEATURE_WAVE32) && wave_size == 32;
    g_mutex_lock(&lock);
    if (!decoders[isa][is_wave32])
        decoders[isa][is_wave32] = build_decoder(isa, is_wave32 ? 32 : 64);
    const amd_decoder *decoder = decoders[isa][is_wave32];
    g_mutex_unlock(&lock);
    return decoder;
}

static const amd_row *find_row(const amd_decoder *decoder, const amd_insn *insn)
{
    uint32_t opcode = amd_get(insn, F_OPCODE_HIGH) << insn->format->fields[F_OPCODE].width |
                      amd_get(insn, F_OPCODE);
    uint16_t row = decoder->rows[insn->format->kind][opcode];
    return row == NO_ROW ? NULL : &amd_rows[row];
}

static bool find_format_and_row(const amd_decoder *decoder, const uint8_t *bytes, size_t size,
                                amd_insn *insn)
{
    for (size_t i = 0; i < AMD_MAX_WORDS; i++)
        insn->words[i] = 4 * i + 4 <= size ? read_u32(bytes + 4 * i) : 0;
    const amd_format *const *formats = decoder->by_prefix[insn->words[0] >> (32 - PREFIX_BITS)];
    while (*formats && (insn->words[0] & (*formats)->mask) != (*formats)->match)
        formats++;
    insn->format = *formats;
    insn->row = insn->format ? find_row(decoder, insn) : NULL;
    return insn->row != NULL;
}

/* A special value in src0 announces one more word, which holds the operand itself. */
static void find_extension(amd_insn *insn)
{
    const amd_row *row = insn->row;
    uint32_t code = amd_get(insn, F_SRC0);
    if (code == AMD_CODE_SDWA && amd_isa_in(insn->isa, row->sdwa_isas))
        insn->extension = AMD_SDWA;
    else if (code == AMD_CODE_DPP && amd_isa_in(insn->isa, row->dpp_isas))
        insn->extension = AMD_DPP;
    else if ((code == AMD_CODE_DPP8 || code == AMD_CODE_DPP8_FETCH_INACTIVE) &&
             amd_isa_in(insn->isa, row->dpp8_isas))
        insn->extension = AMD_DPP8;
    else
        return;
    insn->extra[0] = insn->words[insn->format->words];
    insn->size += 4;
}

static bool sdwa_selects_are_legal(const amd_insn *insn)
{
    bool result_is_legal = amd_sdwa_result_select(insn) <= AMD_SDWA_DWORD &&
                           amd_extract(insn->extra[0], SDWA_DST_UNUSED) != 3;
    return amd_sdwa_source_select(insn, 0) <= AMD_SDWA_DWORD &&
           amd_sdwa_source_select(insn, 1) <= AMD_SDWA_DWORD &&
           (result_is_legal || insn->format->kind == AMD_VOPC);
}

static bool decode_second_of_pair(const amd_decoder *decoder, amd_insn *insn)
{
    const amd_format *first = insn->format;
    uint32_t first_result = amd_get(insn, F_VDST);
    insn->format = decoder->second_of_pair;
    insn->second_row = find_row(decoder, insn);
    insn->first_of_second = insn->operand_count;
    bool legal = insn->second_row && amd_resolve_operands(insn, insn->second_row);
    insn->format = first;
    /* The two results are in different banks, so the second's low bit is not stored. */
    if (legal)
        insn->operands[insn->first_of_second].value |= ~first_result & 1;
    return legal;
}

/* A scale prefix and the matrix instruction after it are one instruction of four words. */
static bool decode_scaled(const amd_decoder *decoder, const uint8_t *bytes, size_t size,
                          amd_insn *insn)
{
    amd_insn matrix;
    enum { PREFIX_SIZE = 8 };
    matrix.isa = insn->isa;
    if (size < (size_t)2 * PREFIX_SIZE ||
        !find_format_and_row(decoder, bytes + PREFIX_SIZE, size - PREFIX_SIZE, &matrix) ||
        !(matrix.row->traits & T_MATRIX_FORMATS))
        return true;
    if (!amd_decode(decoder, bytes + PREFIX_SIZE, size - PREFIX_SIZE, &matrix))
        return false;
    matrix.extension = AMD_SCALED;
    matrix.size += PREFIX_SIZE;
    for (size_t i = 0; i < 2; i++) {
        matrix.extra[i] = insn->words[i];
        matrix.operands[matrix.operand_count++] = insn->operands[i];
    }
    *insn = matrix;
    return true;
}

bool amd_decode(const amd_decoder *decoder, const uint8_t *bytes, size_t size, amd_insn *insn)
{
    if (!find_format_and_row(decoder, bytes, size, insn))
        return false;
    insn->isa = decoder->isa;
    insn->wave_size = decoder->wave_size;
    insn->size = (uint8_t)(4 * (insn->format->words + amd_get(insn, F_NSA)));
    insn->extension = AMD_PLAIN;
    insn->second_row = NULL;
    insn->operand_count = 0;
    if (insn->row->classes & C_VALU)
        find_extension(insn);
    if (!amd_resolve_operands(insn, insn->row))
        return false;
    if (insn->extension == AMD_SDWA && !sdwa_selects_are_legal(insn))
        return false;
    if (insn->format->kind == AMD_VOPDX && !decode_second_of_pair(decoder, insn))
        return false;
    if (insn->row->kind == AMD_KIND_MATRIX_SCALE && !decode_scaled(decoder, bytes, size, insn))
        return false;
    return insn->size <= size;
}

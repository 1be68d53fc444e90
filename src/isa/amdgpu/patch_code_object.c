#include "base/error.h"
#include "isa/amdgpu/note.h"
#include "isa/amdgpu/patch.h"

#include <gelf.h>

/* Gives the descriptor's offset in the file, or 0. */
static uint64_t find_descriptor(Elf *elf, const amd_routine *kernel)
{
    g_autofree char *name = g_strconcat(kernel->name, kernel->descriptor.is_old ? "" : ".kd", NULL);
    GElf_Shdr table, home;
    GElf_Sym symbol;
    GElf_Ehdr header;
    for (Elf_Scn *next = NULL; gelf_getehdr(elf, &header) && (next = elf_nextscn(elf, next)) &&
                               gelf_getshdr(next, &table);) {
        if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM)
            continue;
        elf_symbols symbols = elf_symbols_open(elf, next);
        size_t section;
        for (int i = 1; elf_symbols_get(symbols, i, &symbol, &section); i++)
            if (g_strcmp0(elf_strptr(elf, table.sh_link, symbol.st_name), name) == 0 &&
                gelf_getshdr(elf_getscn(elf, section), &home))
                return home.sh_offset + symbol.st_value -
                       (header.e_type == ET_REL ? 0 : home.sh_addr);
    }
    return 0;
}

static void patch_field(uint8_t *word, amd_bits field, uint32_t value)
{
    patch_bits(word, amd_mask_of(field), amd_place(value, field));
}

/* In the field's own unit: steps of 4, less one. The AGPRs keep their number, at the top. */
static uint32_t accumulation_offset(const amd_routine *kernel, uint32_t vgprs)
{
    uint32_t agprs = kernel->metadata ? (uint32_t)MIN(kernel->metadata->agprs, 256) : 0;
    if (vgprs < agprs + 4)
        return 0;
    uint32_t steps = agprs ? (vgprs - agprs) / 4 - 1 : (vgprs - 1) / 4;
    return MIN(steps, amd_mask_of(RSRC3_ACCUM_OFFSET));
}

static void patch_descriptor(const amd_patch *self, const amd_routine *kernel, uint8_t *bytes)
{
    static const amd_bits old_sgprs = {.low = 0, .width = 16}, old_vgprs = {.low = 16, .width = 16};
    const amd_processor *processor = kernel->mode.target.processor;
    bool is_old = kernel->descriptor.is_old;
    patch_bits(bytes + AMD_AT_RSRC2, self->rsrc2_mask, self->rsrc2_bits);
    if (self->is_given[PATCH_LDS])
        patch_bits(bytes + (is_old ? AMD_AT_OLD_GROUP_SEGMENT_SIZE : AMD_AT_GROUP_SEGMENT_SIZE),
                   UINT32_MAX, self->values[PATCH_LDS]);

    uint32_t vgprs = self->values[PATCH_VGPRS];
    if (self->is_given[PATCH_VGPRS]) {
        patch_field(bytes + AMD_AT_RSRC1, RSRC1_VGPRS,
                    (vgprs - 1) / amd_vgpr_granule(kernel->mode));
        if (amd_processor_has(processor, FEATURE_UNIFIED_VGPR_FILE))
            patch_field(bytes + AMD_AT_RSRC3, RSRC3_ACCUM_OFFSET,
                        accumulation_offset(kernel, vgprs));
        if (is_old)
            patch_field(bytes + AMD_AT_OLD_REGISTER_COUNTS, old_vgprs, vgprs);
    }

    uint32_t sgprs = self->values[PATCH_SGPRS];
    if (self->is_given[PATCH_SGPRS] && amd_processor_has(processor, FEATURE_ALLOCATED_SGPRS))
        patch_field(bytes + AMD_AT_RSRC1, RSRC1_SGPRS, (sgprs - 1) / 8);
    if (self->is_given[PATCH_SGPRS] && is_old)
        patch_field(bytes + AMD_AT_OLD_REGISTER_COUNTS, old_sgprs, sgprs);
}

static void put(msgpack_object *place, uint32_t value)
{
    if (place)
        *place = (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = value}};
}

static void patch_entry(const amd_patch *self, const msgpack_object *entry)
{
    static const char *const keys[PATCH_KINDS] = {".group_segment_fixed_size", ".vgpr_count",
                                                  ".sgpr_count", ".max_flat_workgroup_size"};
    const msgpack_object *required =
        self->is_given[PATCH_WORKGROUP] ? note_member(entry, ".reqd_workgroup_size") : NULL;
    for (size_t i = 0; i < PATCH_KINDS; i++)
        put(self->is_given[i] ? note_member(entry, keys[i]) : NULL, self->values[i]);

    const uint32_t along_x[3] = {self->values[PATCH_WORKGROUP], 1, 1};
    const uint32_t *block = *self->block ? self->block : along_x;
    for (uint32_t axis = 0; required && required->type == MSGPACK_OBJECT_ARRAY &&
                            axis < MIN(required->via.array.size, 3);
         axis++)
        put(&required->via.array.ptr[axis], block[axis]);
}

static int append_packed(void *out, const char *bytes, size_t size)
{
    g_byte_array_append(out, (const uint8_t *)bytes, (guint)size);
    return 0;
}

static void append_metadata(const amd_patch *self, const amd_routine *kernel, const char *bytes,
                            size_t size, GByteArray *out)
{
    g_autofree char *symbol = g_strconcat(kernel->name, ".kd", NULL);
    msgpack_unpacked note;
    msgpack_packer packer;
    msgpack_unpacked_init(&note);
    msgpack_unpack_next(&note, bytes, size, NULL);
    const msgpack_object *list = note_member(&note.data, "amdhsa.kernels");
    for (uint32_t i = 0; list && list->type == MSGPACK_OBJECT_ARRAY && i < list->via.array.size;
         i++)
        if (note_is_text(note_member(&list->via.array.ptr[i], ".symbol"), symbol))
            patch_entry(self, &list->via.array.ptr[i]);
    msgpack_packer_init(&packer, out, append_packed);
    msgpack_pack_object(&packer, note.data);
    msgpack_unpacked_destroy(&note);
}

static void pad(GByteArray *bytes)
{
    g_byte_array_append(bytes, (const uint8_t[4]){0}, -bytes->len % 4);
}

static GByteArray *rewritten_notes(const amd_patch *self, const amd_routine *kernel, Elf_Data *data)
{
    GByteArray *out = g_byte_array_new();
    const char *bytes = data->d_buf;
    GElf_Nhdr header;
    for (size_t at = 0, next, owner, payload;
         at < data->d_size && (next = gelf_getnote(data, at, &header, &owner, &payload));
         at = next) {
        bool is_metadata = header.n_type == NOTE_METADATA && header.n_namesz == sizeof "AMDGPU" &&
                           memcmp(bytes + owner, "AMDGPU", sizeof "AMDGPU") == 0;
        guint start = out->len;
        append_packed(out, bytes + at, (is_metadata ? payload : MIN(next, data->d_size)) - at);
        if (is_metadata) {
            append_metadata(self, kernel, bytes + payload, header.n_descsz, out);
            patch_bits(out->data + start + offsetof(GElf_Nhdr, n_descsz), UINT32_MAX,
                       out->len - start - (guint)(payload - at));
        }
        pad(out);
    }
    return out;
}

/* Code finds its data by distance, so notes that have grown go to the end, and nothing else moves.
 */
static void store_notes(GByteArray *file, Elf *elf, Elf_Scn *section, const GByteArray *notes)
{
    GElf_Ehdr header;
    GElf_Shdr old;
    GElf_Phdr segment;
    if (!gelf_getehdr(elf, &header) || !gelf_getshdr(section, &old))
        return;

    GElf_Shdr placed = old;
    memset(file->data + old.sh_offset, 0, old.sh_size);
    placed.sh_size = notes->len;
    if (notes->len > old.sh_size) {
        pad(file);
        placed.sh_offset = file->len;
        placed.sh_flags &= ~(uint64_t)SHF_ALLOC;
        g_byte_array_set_size(file, file->len + notes->len);
    }
    memcpy(file->data + placed.sh_offset, notes->data, notes->len);
    memcpy(file->data + header.e_shoff + elf_ndxscn(section) * sizeof placed, &placed,
           sizeof placed);

    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_NOTE || segment.p_offset != old.sh_offset)
            continue;
        segment.p_offset = placed.sh_offset;
        segment.p_filesz = segment.p_memsz = placed.sh_size;
        memcpy(file->data + header.e_phoff + (size_t)i * sizeof segment, &segment, sizeof segment);
    }
}

bool amd_patch_code_object(const amd_patch *self, const amd_routine *kernel, GByteArray *file,
                           GError **error)
{
    g_autofree uint8_t *original = g_memdup2(file->data, file->len);
    if (self->is_given[PATCH_WORKGROUP] && !kernel->metadata)
        return fail(error, "%s has no metadata to hold the size of its workgroups", kernel->name);
    Elf *elf = open_elf(original, file->len, error);
    if (!elf)
        return false;

    uint64_t descriptor = find_descriptor(elf, kernel);
    bool is_found = descriptor && range_fits(descriptor,
                                             kernel->descriptor.is_old ? AMD_OLD_HEADER_SIZE
                                                                       : AMD_DESCRIPTOR_SIZE,
                                             file->len);
    GElf_Shdr header;
    if (is_found)
        patch_descriptor(self, kernel, file->data + descriptor);
    for (Elf_Scn *next = NULL; is_found && kernel->metadata && (next = elf_nextscn(elf, next)) &&
                               gelf_getshdr(next, &header);) {
        Elf_Data *data =
            header.sh_type == SHT_NOTE && header.sh_size ? elf_getdata(next, NULL) : NULL;
        g_autoptr(GByteArray) notes = data ? rewritten_notes(self, kernel, data) : NULL;
        if (notes && notes->len)
            store_notes(file, elf, next, notes);
    }

    elf_end(elf);
    return is_found || fail(error, "the code object is corrupt: the descriptor of %s is not in it",
                            kernel->name);
}

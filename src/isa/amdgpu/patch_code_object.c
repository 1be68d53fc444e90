#include "base/error.h"
#include "isa/amdgpu/note.h"
#include "isa/amdgpu/patch.h"

#include <gelf.h>

enum { RSRC3 = 44, RSRC1 = 48, RSRC2 = 52, OLD_LDS = 64, OLD_COUNTS = 84 };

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

static void patch_descriptor(const amd_patch *self, const amd_routine *kernel, uint8_t *bytes)
{
    unsigned isa = kernel->mode.target.processor->isa;
    bool is_old = kernel->descriptor.is_old,
         is_unified = amd_isa_has(isa, FEATURE_UNIFIED_VGPR_FILE);
    uint32_t vgprs = self->values[PATCH_VGPRS], sgprs = self->values[PATCH_SGPRS],
             agprs = kernel->metadata ? (uint32_t)MIN(kernel->metadata->agprs, 256) : 0;
    patch_bits(bytes + RSRC2, self->rsrc2_mask, self->rsrc2_bits);
    if (self->is_given[PATCH_LDS])
        patch_bits(bytes + (is_old ? OLD_LDS : 0), UINT32_MAX, self->values[PATCH_LDS]);
    if (self->is_given[PATCH_VGPRS]) {
        patch_bits(bytes + RSRC1, 0x3f, (vgprs - 1) / amd_vgpr_granule(kernel->mode));
        /* The AGPRs keep their number, at the top. */
        if (is_unified)
            patch_bits(
                bytes + RSRC3, 0x3f,
                MIN(vgprs > agprs + 3 ? agprs ? (vgprs - agprs) / 4 - 1 : (vgprs - 1) / 4 : 0,
                    0x3f));
        if (is_old)
            patch_bits(bytes + OLD_COUNTS, 0xffff0000, vgprs << 16);
    }
    if (self->is_given[PATCH_SGPRS] && amd_isa_has(isa, FEATURE_ALLOCATED_SGPRS))
        patch_bits(bytes + RSRC1, 0xf << 6, (sgprs - 1) / 8 << 6);
    if (self->is_given[PATCH_SGPRS] && is_old)
        patch_bits(bytes + OLD_COUNTS, 0xffff, sgprs);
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
    for (uint32_t axis = 0; required && required->type == MSGPACK_OBJECT_ARRAY &&
                            axis < MIN(required->via.array.size, 3);
         axis++)
        put(&required->via.array.ptr[axis], *self->block ? self->block[axis]
                                            : axis       ? 1
                                                         : self->values[PATCH_WORKGROUP]);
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

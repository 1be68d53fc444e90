/* The tags of pointers in shared and global memory. Those in private memory are in scratch.c. */
#include "emu/memory/tags.h"

enum { REMEMBERED_POINTERS = 2048 };

struct run_stored_pointer {
    uint64_t address, pointer;
    uint32_t tag;
};

static size_t slot_of(uint64_t address)
{
    return (address / sizeof(uint64_t) + (address >> 32)) % REMEMBERED_POINTERS;
}

void run_store_pointer_tag(run_wave *wave, uint64_t address, uint64_t pointer, uint32_t tag)
{
    run_group *group = wave->group;
    if (!group->stored_pointers && !tag)
        return;
    if (!group->stored_pointers)
        group->stored_pointers =
            ARENA_ZEROED(&group->memory, struct run_stored_pointer, REMEMBERED_POINTERS);

    /* A plain number could equal a bare offset by chance, but not a generic address. */
    struct run_stored_pointer *slot = &group->stored_pointers[slot_of(address)];
    if (tag || slot->address == address)
        *slot = (struct run_stored_pointer){
            .address = address, .pointer = pointer, .tag = pointer >> 32 ? tag : RUN_NUMBER_TAG};
}

uint32_t run_load_pointer_tag(const run_wave *wave, uint64_t address, uint64_t pointer)
{
    if (!wave->group->stored_pointers)
        return RUN_NUMBER_TAG;
    const struct run_stored_pointer *slot = &wave->group->stored_pointers[slot_of(address)];
    return slot->address == address && slot->pointer == pointer ? slot->tag : RUN_NUMBER_TAG;
}

#include "base/arena.h"

#include "base/guest.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_CHUNK = 4096, LARGEST_STEP = 16 << 20, FIRST_ROOM = 4 };

struct arena_chunk {
    arena_chunk *older;
    size_t size;
    char bytes[];
};

void arena_grow(arena *memory, size_t size)
{
    size_t step = memory->chunks ? MIN(memory->chunks->size * 2, LARGEST_STEP) : FIRST_CHUNK;
    size = MAX(size + 8, step);
    /* This cannot fail, but it can stop the call while there is still room to spare. */
    guest_can_take(size, NULL);
    arena_chunk *chunk = g_malloc(sizeof *chunk + size);
    chunk->older = memory->chunks;
    chunk->size = size;
    *memory = (arena){.chunks = chunk, .next = chunk->bytes, .left = size};
    ASAN_POISON_MEMORY_REGION(memory->next, memory->left);
}

void *arena_zeroed(arena *memory, size_t size)
{
    return memset(arena_take(memory, size), 0, size);
}

void *arena_copy(arena *memory, const void *data, size_t size)
{
    void *copy = arena_take(memory, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_slice(arena *memory, const char *text, size_t length)
{
    char *copy = memcpy(arena_take(memory, length + 1), text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_string(arena *memory, const char *text)
{
    return text ? arena_slice(memory, text, strlen(text)) : NULL;
}

char *arena_printf(arena *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_string(memory, text);
}

void *arena_make_room(arena *memory, void *items, size_t count, size_t *room, size_t wanted,
                      size_t item_size)
{
    if (wanted <= *room)
        return items;
    *room = MAX(*room * 2, wanted);
    void *wider = arena_take(memory, *room * item_size);
    return count ? memcpy(wider, items, count * item_size) : wider;
}

void *arena_widen(arena *memory, const void *items, size_t count, size_t *room, size_t item_size)
{
    return arena_make_room(memory, (void *)items, count, room, MAX(*room + 1, FIRST_ROOM),
                           item_size);
}

void arena_reset(arena *memory)
{
    arena_chunk *largest = NULL;
    for (arena_chunk *chunk = memory->chunks, *older; chunk; chunk = older) {
        older = chunk->older;
        if (largest && largest->size >= chunk->size) {
            g_free(chunk);
        } else {
            g_free(largest);
            largest = chunk;
        }
    }
    if (largest) {
        largest->older = NULL;
        *memory = (arena){.chunks = largest, .next = largest->bytes, .left = largest->size};
        ASAN_POISON_MEMORY_REGION(memory->next, memory->left);
    }
}

void arena_free(arena *memory)
{
    arena_reset(memory);
    g_free(memory->chunks);
    *memory = (arena){0};
}

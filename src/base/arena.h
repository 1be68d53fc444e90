/* Memory that is handed out in pieces and taken back all at once. */
#pragma once

#include <stddef.h>

/* AddressSanitizer is told what has not been handed out, and gets a gap after each piece. */
#ifdef INFLIGHT_SANITIZE
#include <sanitizer/asan_interface.h>
enum { ARENA_GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { ARENA_GAP = 0 };
#endif

typedef struct arena_chunk arena_chunk;

/* A zeroed arena is ready for use. */
typedef struct {
    arena_chunk *chunks;
    char *next;
    size_t left;
} arena;

void arena_grow(arena *memory, size_t size);

/* Returns where the next piece will be if it is no larger than size, which is a multiple of 8. */
static inline void *arena_reserve(arena *memory, size_t size)
{
    if (size + ARENA_GAP >= memory->left)
        arena_grow(memory, size + ARENA_GAP);
    ASAN_UNPOISON_MEMORY_REGION(memory->next, size);
    return memory->next;
}

static inline void *arena_take(arena *memory, size_t size)
{
    size_t padded = (size + 7) & ~(size_t)7;
    char *piece = arena_reserve(memory, padded);
    memory->next += padded + ARENA_GAP;
    memory->left -= padded + ARENA_GAP;
    ASAN_POISON_MEMORY_REGION(piece + size, padded - size + ARENA_GAP);
    return piece;
}

void *arena_zeroed(arena *memory, size_t size);
void *arena_copy(arena *memory, const void *data, size_t size);

/* Returns NULL for NULL. */
char *arena_string(arena *memory, const char *text);
char *arena_slice(arena *memory, const char *text, size_t length);
char *arena_printf(arena *memory, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Takes everything back, and keeps the largest chunk for what comes next. */
void arena_reset(arena *memory);
void arena_free(arena *memory);

#define ARENA_ARRAY(memory, type, count) ((type *)arena_take(memory, sizeof(type) * (count)))
#define ARENA_ZEROED(memory, type, count) ((type *)arena_zeroed(memory, sizeof(type) * (count)))

/* A growing array in an arena. A zeroed one is empty. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, room;                                                                        \
    }

void *arena_widen(arena *memory, const void *items, size_t count, size_t *room, size_t item_size);

/* Adds an item, and gives a pointer to it. */
#define LIST_ADD(memory, list)                                                                     \
    ((list).count == (list).room                                                                   \
         ? (void)((list).items = arena_widen(memory, (list).items, (list).count, &(list).room,     \
                                             sizeof(__typeof__(*(list).items))))                   \
         : (void)0,                                                                                \
     &(list).items[(list).count++])

void *arena_make_room(arena *memory, void *items, size_t count, size_t *room, size_t wanted,
                      size_t item_size);

/* A list that doubles leaves its old arrays in the arena. This makes room for more in one step. */
#define LIST_RESERVE(memory, list, more)                                                           \
    ((list).items = arena_make_room(memory, (list).items, (list).count, &(list).room,              \
                                    (list).count + (more), sizeof(__typeof__(*(list).items))))

/*
 * Where there are many short lists, their spare room would take most of the arena. Such a list
 * starts in a local array, and LIST_KEEP copies just its items, unless it has outgrown that array.
 */
#define LIST_IN(array)                                                                             \
    {                                                                                              \
        .items = (array), .room = sizeof(array) / sizeof(__typeof__(*(array)))                     \
    }

#define LIST_KEEP(memory, list, array)                                                             \
    do {                                                                                           \
        if ((list).items == (array)) {                                                             \
            size_t size_ = (list).count * sizeof(__typeof__(*(array)));                            \
            (list).items = size_ ? arena_copy(memory, array, size_) : NULL;                        \
            (list).room = (list).count;                                                            \
        }                                                                                          \
    } while (0)

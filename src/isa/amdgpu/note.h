/* The MessagePack of a code object's metadata note, for what reads, prints or changes it. */
#pragma once

#include <msgpack.h>
#include <stdbool.h>
#include <string.h>

enum { NOTE_METADATA = 32 };

/* object may be NULL. */
static inline bool note_is_text(const msgpack_object *object, const char *text)
{
    return object && object->type == MSGPACK_OBJECT_STR && object->via.str.size == strlen(text) &&
           memcmp(object->via.str.ptr, text, strlen(text)) == 0;
}

/* NULL if it is no map, or lacks the key. */
static inline msgpack_object *note_member(const msgpack_object *map, const char *key)
{
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++)
        if (note_is_text(&map->via.map.ptr[i].key, key))
            return &map->via.map.ptr[i].val;
    return NULL;
}

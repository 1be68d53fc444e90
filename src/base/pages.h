/* Zeroed memory whose size comes from the user, and so may be more than there is. */
#pragma once

#include <stddef.h>

/* Returns NULL if there is no room. A large block takes memory only where it is touched. */
void *pages_new(size_t size);

/* size is the one that it was made with. block may be NULL. */
void pages_free(void *block, size_t size);

/* Places as SARIF's locations. A review system can show only the lines of files that exist. */
#pragma once

#include "report/json.h"

#include <glib.h>

/* Remembers what each name of a report stands for on disk. */
typedef struct sarif_files sarif_files;

sarif_files *sarif_files_new(void);
void sarif_files_free(sarif_files *self);

json_t *sarif_artifact(sarif_files *self, const char *name);
json_t *sarif_location(sarif_files *self, const ifl_place *place);

/* The name is that of a file, or of a part of one. */
bool sarif_has_file(sarif_files *self, const char *name);

/* The place's line is a line of the file that its location names. */
bool sarif_shows_line(sarif_files *self, const ifl_place *place);

/* What tells a finding at this place from others, across commits. To be freed. */
char *sarif_fingerprint(sarif_files *self, const char *rule, const ifl_place *place);

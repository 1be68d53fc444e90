/* What the fuzz targets share. docs/fuzzing.md says how to run them. */
#pragma once

#include <glib.h>
#include <inflight/inflight.h>

typedef struct {
    const char *name;
    void (*run)(const uint8_t *bytes, size_t size);
    bool is_text;
} fuzz_target;

extern const fuzz_target fuzz_amd_code, fuzz_amd_run, fuzz_amd_source, fuzz_catalyst, fuzz_command,
    fuzz_container, fuzz_cxx, fuzz_launches, fuzz_ptx, fuzz_sass, fuzz_tesla;

/* sandbox.c: no program starts, and no file outside the scratch folder is read. */

/* Makes the folder, and finds the target that --target=NAME names. Exits if there is none. */
const fuzz_target *fuzz_start(const char *option);

/* Writes a file in the folder, and gives its path. Both last until the program ends. */
const char *fuzz_file(const char *name, const void *bytes, size_t size);

/* While this is set, each tool is found and says this. Only cpp succeeds, if it has no error. */
extern const char *fuzz_tool_answer;

/* jobs.c: the library's jobs, with all that they give back read and checked. */

extern const ifl_writer fuzz_writer;
extern const ifl_options fuzz_options;

void fuzz_finish(ifl_report *report);

/* These return false if the input was refused. */
bool fuzz_check(const ifl_input *input, const ifl_options *options);
bool fuzz_list(const ifl_input *input);

void fuzz_fix(const ifl_input *input, const ifl_options *options);
void fuzz_disassemble(const ifl_input *input, bool annotates);
void fuzz_explain(const ifl_input *input, const char *gpu);

/* Runs the first kernel for a few steps, with arguments that fit it. */
void fuzz_run(const ifl_input *input);

/* Shortens text to what precedes a form feed. Returns what follows that, to be freed, or NULL. */
char *fuzz_split(const uint8_t *text, size_t *size);

/* code_object.c */

/* Wraps AMD code, which follows a short head with the target and the settings, in an ELF file. */
GBytes *fuzz_code_object(const uint8_t *bytes, size_t size);

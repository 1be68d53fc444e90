/* Gathers findings from many threads into a report with a fixed order. */
#pragma once

#include "base/arena.h"

#include <glib.h>
#include <inflight/inflight.h>

typedef struct findings findings;

/* Orders what is added: by file, by the part of it, and then by arrival. */
typedef struct {
    uint32_t file;
    uint64_t part;
    bool is_compiled; /* so a finding in a header is dropped if an earlier file has it too */
} findings_order;

/*
 * An instance is more dangerous if it is more severe, or else if it leaves the hardware less time.
 */
static inline bool finding_is_more_dangerous(ifl_severity severity, uint32_t distance,
                                             ifl_severity other_severity, uint32_t other_distance)
{
    if (severity != other_severity)
        return severity > other_severity;
    return distance && (!other_distance || distance < other_distance);
}

/* As for qsort. */
static inline int findings_compare_orders(findings_order a, findings_order b)
{
    if (a.file != b.file)
        return a.file < b.file ? -1 : 1;
    return (a.part > b.part) - (a.part < b.part);
}

findings *findings_new(void);

/* These copy what they are given. A rule of the family "unchecked" goes to a list of its own. */
void findings_add(findings *self, findings_order order, const ifl_finding *finding);
/* For a finding at an asm statement, which ends in the given line. */
void findings_add_of_statement(findings *self, findings_order order, const ifl_finding *finding,
                               uint32_t last_line);
/*
 * For an unwritten register of compiled code that seems to be of the asm statement at a place. The
 * finding is dropped if that statement's own check has found such a fault. Unless the statement
 * names the register, the only such fault is an output that it does not write.
 */
void findings_add_unwritten(findings *self, findings_order order, const ifl_finding *finding,
                            ifl_place statement, bool is_named_there);
void findings_add_failure(findings *self, findings_order order, const char *file,
                          const char *message);
/* Likewise, with the error's own status. */
void findings_add_error(findings *self, findings_order order, const char *file,
                        const GError *error);
/* For a job that was stopped: all that it has found gives way to this one failure. */
void findings_replace_all(findings *self, const GError *error);
bool findings_has_failure(const findings *self);
void findings_count(findings *self, const ifl_summary *more);

/* The report takes over; ifl_report_free releases both. */
ifl_report *findings_finish(findings *self);

/* Memory that lasts as long as a finished report. */
arena *findings_memory(ifl_report *report);

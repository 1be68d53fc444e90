/* Finds GPU code that no front end reads: LLVM's text IR, templates of source, and strings. */
#pragma once

#include "job/job.h"

typedef enum {
    UNREAD_NONE,
    UNREAD_LLVM_IR,
    UNREAD_TEMPLATE, /* such as k.cu.in, from which a build makes the source */
    UNREAD_IN_PYTHON,
    UNREAD_IN_CXX,
} unread_form;

/* The form that GPU code would have in a file of this name. C++ is for its caller to know. */
unread_form unread_form_by_name(const char *path);

/* Counts the file as unchecked if it has such code. Returns the cause and the remedy, or NULL. */
const char *unread_report(job *owner, const char *path, findings_order order, unread_form form,
                          const char *bytes, size_t size);

/* Fences, which order a thread's accesses for other threads or for another proxy. */
#pragma once

#include "emu/memory/access.h"
#include "isa/nvidia/common/steps.h"

/* Call this for a fence, and before a store or an atomic. It does nothing unless they release. */
void nv_add_release(nv_emitter out, run_ordering ordering);

/* Orders ordinary stores to shared memory before what the asynchronous proxy reads there. */
void nv_add_proxy_fence(nv_emitter out);

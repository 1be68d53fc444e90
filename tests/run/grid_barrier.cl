/* Each round moves every word one workgroup down. The build chooses one of two grid barriers. */
#define THREAD __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()

#ifdef GWS
static void arrive_and_wait(uint groups, uint times)
{
    __builtin_amdgcn_ds_gws_barrier(groups - 1, GWS);
}
#else
/* Code object 5 has hidden_multigrid_sync_arg at byte 88, and that has a counter at byte 32. */
static void arrive_and_wait(uint groups, uint times)
{
    global uint *counter = (global uint *)((constant ulong *)__builtin_amdgcn_implicitarg_ptr())[11] + 8;
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(counter, __ATOMIC_RELAXED) < groups * times)
        __builtin_amdgcn_s_sleep(1);
}
#endif

/* times counts the calls, including this one. */
static void grid_barrier(uint groups, uint times)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
    __builtin_amdgcn_s_barrier();
    if (THREAD == 0)
        arrive_and_wait(groups, times);
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
}

/* The workgroup named by absent leaves before the first barrier. */
kernel void rotate_words(global uint *words, uint rounds, uint groups, uint threads, uint absent)
{
    uint own = GROUP * threads + THREAD;
    if (GROUP == absent)
        return;
#ifdef INITIALIZES
    if (own == 0)
        __builtin_amdgcn_ds_gws_init(groups - 1, GWS);
#endif
    for (uint round = 0; round < rounds; round++) {
        uint word = words[(own + threads) % (groups * threads)];
        grid_barrier(groups, 2 * round + 1);
        words[own] = word;
        grid_barrier(groups, 2 * round + 2);
    }
}

/* Repairs source twice, the second time with every word for people blanked out of the findings. */
#include "api/check.h"
#include "isa/amdgpu/fix/repair.h"
#include "isa/amdgpu/jobs/input.h"
#include "isa/nvidia/ptx/fix/repair.h"

typedef struct {
    const char *name, *path;
    const fix_repairer *repairer;
    const char *source;
    const char *expected[5]; /* in the repaired text, in this order */
} example;

#define PTX_KERNEL(body)                                                                           \
    ".version 8.0\n.target sm_90a\n.address_size 64\n.visible .entry k(.param .u64 p)\n{\n"        \
    ".reg .b32 %r<4>;\n.reg .b64 %rd;\n.shared .align 16 .b8 s[512];\n"                            \
    "ld.param.u64 %rd, [p];\nmov.u32 %r0, %tid.x;\nmov.u32 %r1, s;\n"                              \
    "mad.lo.u32 %r2, %r0, 4, %r1;\n" body "ret;\n}\n"

static const example examples[] = {
    {.name = "/rewording/copy",
     .path = "k.ptx",
     .repairer = &ptx_repairer,
     .source = PTX_KERNEL("cp.async.ca.shared.global [%r2], [%rd], 4;\ncp.async.commit_group;\n"
                          "cp.async.wait_group 1;\nld.shared.u32 %r3, [s+252];\n"
                          "st.global.u32 [%rd+1024], %r3;\n"),
     .expected = {"cp.async.wait_group 0;", "bar.sync 0;", "ld.shared"}},
    {.name = "/rewording/proxy",
     .path = "k.ptx",
     .repairer = &ptx_repairer,
     .source = PTX_KERNEL("st.shared.u32 [%r2], %r0;\nbar.sync 0;\n"
                          "cp.async.bulk.global.shared::cta.bulk_group [%rd], [s], 256;\n"),
     .expected = {"fence.proxy.async;", "bar.sync 0;", "commit_group;", "wait_group.read 0;"}},
    {.name = "/rewording/amdgpu",
     .path = "k.s",
     .repairer = &amd_repairer,
     .source = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx803\"\n.text\n.globl k\n.p2align 8\n"
               ".type k,@function\nk:\nv_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0\n"
               "v_xor_b32 v1, 256, v1\nds_read_b32 v9, v1\nv_cmp_eq_u32 vcc, 0, v9\ns_nop 0\n"
               "v_div_fmas_f32 v2, v9, v9, v9\nds_write_b32 v1, v2 offset:512\ns_endpgm\n"
               ".rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_group_segment_fixed_size 1024\n"
               ".amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n",
     .expected = {"s_mov_b32 m0, -1", "s_barrier", "s_nop 3", "next_free_vgpr 10"}},
};

/* The visitors of the job that is running, which the blanking ones stand in for. */
static job repairs;
static size_t blanked;

static void blank(diagnostic *diagnostics, size_t count)
{
    for (diagnostic *diag = diagnostics; count && diag < diagnostics + count; diag++) {
        diag->at.label = diag->at.message = diag->fix = diag->fix_code = "";
        diag->note_count = 0;
        blanked++;
    }
}

static void blank_checked(job *self, const checked_routine *checked)
{
    blank(checked->check->results->diagnostics.items, checked->check->results->diagnostics.count);
    repairs.visit_checked(self, checked);
}

static void blank_reported(job *self, const code_unit *unit, diagnostic *shown, size_t count)
{
    blank(shown, count);
    repairs.visit_reported(self, unit, shown, count);
}

static ifl_report *check_without_words(job *self, const ifl_input *inputs, size_t count,
                                       const ifl_options *options)
{
    repairs.visit_checked = self->visit_checked;
    repairs.visit_reported = self->visit_reported;
    self->visit_checked = self->visit_checked ? blank_checked : NULL;
    self->visit_reported = self->visit_reported ? blank_reported : NULL;
    ifl_report *report = check_run(self, inputs, count, options);
    for (size_t i = 0; i < report->finding_count; i++) {
        ifl_finding *finding = (ifl_finding *)&report->findings[i];
        finding->label = finding->message = finding->fix = finding->fix_code = "";
        finding->note_count = 0;
    }
    return report;
}

static char *repaired(const example *self, fix_checker *run_check)
{
    g_autoptr(GBytes) source = g_bytes_new_static(self->source, strlen(self->source));
    ifl_options options = {.block = {128, 1, 1}};
    ifl_change change = {.path = self->path};
    fix_reasons reasons = {0};
    g_autoptr(GBytes) text =
        fix_repair(self->repairer, run_check, source, &options, &change, &reasons);
    reasons_free(&reasons);
    return g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
}

static void test_example(const void *data)
{
    const example *self = data;
    g_autofree char *usual = repaired(self, check_run);
    const char *rest = usual;
    for (const char *const *line = self->expected; *line; line++)
        if (!(rest = strstr(rest, *line)))
            g_error("no `%s` where it belongs in:\n%s", *line, usual);

    blanked = 0;
    g_autofree char *wordless = repaired(self, check_without_words);
    g_assert_cmpuint(blanked, >, 0);
    g_assert_cmpstr(wordless, ==, usual);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        g_test_add_data_func(examples[i].name, &examples[i], test_example);
    return g_test_run();
}

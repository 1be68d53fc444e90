#include "runtime/module.h"

#include "base/budgets.h"
#include "base/demangle.h"
#include "base/error.h"
#include "base/guest.h"
#include "job/compiler.h"

/* The units of one front end that wait to be linked. */
typedef struct {
    const executable_ops *ops;
    GPtrArray *units;
} unlinked;

struct ifl_module {
    gatomicrefcount references;
    const char *kernel; /* that it was loaded for, or NULL */
    const char *path;
    ifl_options options;
    read_scope *scope;
    LIST(const code_reader *) readers; /* among which a job finds the compilers */
    GPtrArray *executables;
    LIST(unlinked) unlinked;

    GMutex lock;            /* for the rest */
    GHashTable *entries;    /* from the names that launches have used to a module_entry */
    GHashTable *kernels;    /* from a kernel_variant to a cached_kernel */
    GHashTable *interfaces; /* from a kernel_source to a cxx_interface */
    GHashTable *instances;  /* from those on any device to their executables */
    arena memory;
};

static void free_executable(void *data)
{
    executable *self = data;
    if (self->ops->clear)
        self->ops->clear(self);
    code_unit_unref(self->unit);
    arena_free(&self->memory);
    g_free(self);
}

static void free_kernel(void *data)
{
    cached_kernel *self = data;
    executable_kernel *kernel = self->kernel;
    run_program_unref(kernel->program);
    if (kernel->executable->ops->clear_kernel)
        kernel->executable->ops->clear_kernel(kernel);
    arena_free(&kernel->notes.memory);
    g_free(kernel);

    if (self->accepted_types)
        g_byte_array_unref(self->accepted_types);
    arena_free(&self->memory);
    g_mutex_clear(&self->lock);
    g_free(self);
}

static guint hash_variant(const void *key)
{
    const kernel_variant *variant = key;
    return g_direct_hash(variant->entry) ^ (guint)(variant->image_address >> 32);
}

static gboolean are_same_variant(const void *left, const void *right)
{
    const kernel_variant *a = left, *b = right;
    return a->entry == b->entry && a->image_address == b->image_address &&
           memcmp(a->cluster, b->cluster, sizeof a->cluster) == 0 &&
           a->shows_registers == b->shows_registers &&
           a->reports_instructions == b->reports_instructions && a->on_gpu == b->on_gpu;
}

ifl_module *module_new(const char *kernel)
{
    ifl_module *self = g_new0(ifl_module, 1);
    g_atomic_ref_count_init(&self->references);
    g_mutex_init(&self->lock);
    self->kernel = arena_string(&self->memory, kernel);
    self->executables = g_ptr_array_new_with_free_func(free_executable);
    self->entries = g_hash_table_new(g_str_hash, g_str_equal);
    self->kernels = g_hash_table_new_full(hash_variant, are_same_variant, NULL, free_kernel);
    self->interfaces = g_hash_table_new(NULL, NULL);
    self->instances = g_hash_table_new(NULL, NULL);
    return self;
}

ifl_module *module_ref(const ifl_module *module)
{
    ifl_module *self = (ifl_module *)module;
    g_atomic_ref_count_inc(&self->references);
    return self;
}

void module_unref(ifl_module *self)
{
    if (!g_atomic_ref_count_dec(&self->references))
        return;
    g_hash_table_unref(self->kernels);
    g_hash_table_unref(self->entries);
    g_hash_table_unref(self->interfaces);
    g_hash_table_unref(self->instances);
    g_ptr_array_unref(self->executables);
    if (self->scope)
        scope_unref(self->scope);
    g_mutex_clear(&self->lock);
    arena_free(&self->memory);
    g_free(self);
}

const char *choose_kernel(const char *wanted, const GPtrArray *symbols, GError **error)
{
    enum { MOST_LISTED = 8 };
    for (guint i = 0; i < symbols->len; i++)
        if (symbols->len == 1 || g_strcmp0(symbols->pdata[i], wanted) == 0)
            return symbols->pdata[i];
    if (!symbols->len)
        return NULL;

    g_autoptr(GString) listed = g_string_new(NULL);
    arena memory = {0};
    for (guint i = 0; i < MIN(symbols->len, MOST_LISTED); i++)
        g_string_append_printf(listed, "%s%s", i ? ", " : "", demangle(&memory, symbols->pdata[i]));
    arena_free(&memory);
    (void)fail(error, "choose one of the %u kernels with --kernel: %s%s", symbols->len, listed->str,
               symbols->len > MOST_LISTED ? ", and more that `inflight info` lists" : "");
    return NULL;
}

static const executable_entry *entry_with_symbol(const executable *code, const char *symbol)
{
    for (size_t i = 0; symbol && i < code->entries.count; i++)
        if (strcmp(code->entries.items[i].symbol, symbol) == 0)
            return &code->entries.items[i];
    return NULL;
}

/* The first fragment or function that the name fits. With no name, only a fragment does. */
static const executable_entry *other_entry(const executable *code, const char *name)
{
    for (size_t i = 0; i < code->entries.count; i++) {
        const executable_entry *entry = &code->entries.items[i];
        bool fits = name ? demangle_is_named(entry->symbol, name) : entry->kind == ENTRY_FRAGMENT;
        if (fits && entry->kind != ENTRY_KERNEL)
            return entry;
    }
    return NULL;
}

static bool has_entry_named(const executable *code, const char *name)
{
    bool has_one = entry_with_symbol(code, name);
    for (size_t i = 0; !has_one && i < code->entries.count; i++)
        has_one = demangle_is_named(code->entries.items[i].symbol, name);
    return has_one;
}

static void drop_unit(void *unit)
{
    code_unit_unref(unit);
}

void module_add_unit(ifl_module *self, job *owner, code_unit *unit, const executable_ops *ops)
{
    if (!ops->is_linkable || !ops->is_linkable(unit)) {
        /* A library has thousands of code objects, and a run needs the one with its kernel. */
        guint before = self->executables->len;
        ops->link(owner, &unit, 1, self->executables);
        if (self->kernel && self->executables->len > before &&
            !has_entry_named(self->executables->pdata[before], self->kernel))
            g_ptr_array_set_size(self->executables, (int)before);
        return;
    }
    size_t index = 0;
    while (index < self->unlinked.count && self->unlinked.items[index].ops != ops)
        index++;
    if (index == self->unlinked.count)
        *LIST_ADD(&self->memory, self->unlinked) =
            (unlinked){.ops = ops, .units = g_ptr_array_new_with_free_func(drop_unit)};
    g_ptr_array_add(self->unlinked.items[index].units, code_unit_ref(unit));
}

static const char *const *copy_list(arena *memory, const char *const *list)
{
    LIST(const char *) copy = {0};
    for (; list && *list; list++)
        *LIST_ADD(memory, copy) = arena_string(memory, *list);
    *LIST_ADD(memory, copy) = NULL;
    return copy.items;
}

/* Those that it takes to report on the code, and to ask the compiler about its source. */
static void keep_options(ifl_module *self, const job *owner)
{
    const ifl_options *given = &owner->options;
    arena *memory = &self->memory;
    self->scope = scope_ref(owner->scope);
    for (const code_reader *const *reader = owner->readers; *reader; reader++)
        *LIST_ADD(memory, self->readers) = *reader;
    *LIST_ADD(memory, self->readers) = NULL;
    self->options = (ifl_options){
        .target = arena_string(memory, given->target),
        .target_is_default = given->target_is_default,
        .include_dirs = copy_list(memory, given->include_dirs),
        .defines = copy_list(memory, given->defines),
        .compiler_flags = copy_list(memory, given->compiler_flags),
        .project_folder = arena_string(memory, given->project_folder),
        .project_include_dirs = copy_list(memory, given->project_include_dirs),
        .pedantic = given->pedantic,
        .scope = self->scope,
    };
}

static int compare_executables(const void *left, const void *right)
{
    findings_order a = (*(executable *const *)left)->unit->order;
    findings_order b = (*(executable *const *)right)->unit->order;
    return findings_compare_orders(a, b);
}

void module_finish(ifl_module *self, job *owner, const char *path)
{
    for (size_t i = 0; i < self->unlinked.count; i++) {
        const unlinked *next = &self->unlinked.items[i];
        next->ops->link(owner, (code_unit *const *)next->units->pdata, next->units->len,
                        self->executables);
        g_ptr_array_unref(next->units);
    }
    self->unlinked.count = 0;
    g_ptr_array_sort(self->executables, compare_executables);
    self->path = arena_string(&self->memory, path);
    keep_options(self, owner);
}

job module_job(const ifl_module *self)
{
    return (job){.needs = {.is_partial = true},
                 .options = self->options,
                 .scope = self->scope,
                 .readers = self->readers.items,
                 .found = findings_new()};
}

const char *module_path(const ifl_module *self)
{
    return self->path;
}

const GPtrArray *module_executables(const ifl_module *self)
{
    return self->executables;
}

/* The symbols of the kernels that the name fits, in any executable, each once. */
static GPtrArray *kernels_named(const ifl_module *self, const char *name)
{
    GPtrArray *symbols = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->executables->len; i++) {
        const executable *code = self->executables->pdata[i];
        for (size_t j = 0; j < code->entries.count; j++) {
            const executable_entry *entry = &code->entries.items[j];
            if (entry->kind == ENTRY_KERNEL && g_hash_table_add(seen, (void *)entry->symbol) &&
                (!name || demangle_is_named(entry->symbol, name)))
                g_ptr_array_add(symbols, (void *)entry->symbol);
        }
    }
    return symbols;
}

typedef const executable_entry *entry_finder(const executable *code, const char *name);

/*
 * Within a file the first match wins, as among its targets. Files that are not linked give no such
 * order, so a match in two of them is an error.
 */
static bool find_first(const ifl_module *self, entry_finder *find, const char *name,
                       module_entry *found, GError **error)
{
    *found = (module_entry){0};
    for (guint i = 0; i < self->executables->len; i++) {
        const executable *code = self->executables->pdata[i];
        const code_unit *first = found->entry ? found->executable->unit : NULL;
        if (first && first->order.file == code->unit->order.file)
            continue;
        const executable_entry *entry = find(code, name);
        if (entry && first)
            return fail(error, "%s and %s both have %s, and are not linked; give only one of them",
                        first->path, code->unit->path, name ? name : "code to run");
        if (entry)
            *found = (module_entry){.executable = code, .entry = entry};
    }
    return true;
}

static bool search(const ifl_module *self, const char *name, module_entry *found, GError **error)
{
    if (!find_first(self, entry_with_symbol, name, found, error))
        return false;
    if (found->entry)
        return true;

    g_autoptr(GPtrArray) kernels = kernels_named(self, name);
    if (kernels->len) {
        const char *symbol = choose_kernel(name, kernels, error);
        return symbol && find_first(self, entry_with_symbol, symbol, found, error);
    }
    if (!find_first(self, other_entry, name, found, error))
        return false;
    if (found->entry)
        return true;
    if (!name)
        return fail_with(error, IFL_STATUS_NOT_FOUND, "there is no kernel to run");
    return fail_with(error, IFL_STATUS_NOT_FOUND,
                     "no kernel or function is named %s; `inflight info` lists the kernels", name);
}

bool module_find_entry(const ifl_module *module, const char *name, module_entry *found,
                       GError **error)
{
    ifl_module *self = (ifl_module *)module;
    name = name ? name : self->kernel;
    const char *key = name ? name : "\n"; /* which is in no name */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    const module_entry *known = g_hash_table_lookup(self->entries, key);
    if (known) {
        *found = *known;
        return true;
    }
    if (!search(self, name, found, error))
        return false;
    g_hash_table_insert(self->entries, arena_string(&self->memory, key),
                        arena_copy(&self->memory, found, sizeof *found));
    return true;
}

const cxx_interface *module_interface(const ifl_module *module, const job *owner,
                                      const kernel_source *source)
{
    ifl_module *self = (ifl_module *)module;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    cxx_interface *known = g_hash_table_lookup(self->interfaces, source);
    if (known)
        return known;

    g_autofree char *text = compiler_preprocess(owner, source);
    known = ARENA_ARRAY(&self->memory, cxx_interface, 1);
    *known = cxx_read_interface(text ? text : "", &self->memory);
    /* After a stop the text may be missing, so the next launch asks again. */
    if (!guest_must_stop())
        g_hash_table_insert(self->interfaces, (void *)source, known);
    return known;
}

static gboolean is_home_of(void *instance, void *code, void *kernel)
{
    const executable_kernel *wanted = kernel;
    return code == wanted->executable &&
           instance_image_address(instance) == wanted->variant.image_address;
}

void module_add_instance(ifl_module *self, const executable *code,
                         const executable_instance *instance)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_hash_table_insert(self->instances, (void *)instance, (void *)code);

    GHashTableIter next;
    g_hash_table_iter_init(&next, self->kernels);
    for (void *cached; g_hash_table_iter_next(&next, NULL, &cached);) {
        executable_kernel *kernel = ((cached_kernel *)cached)->kernel;
        if (kernel->executable == code && !g_hash_table_find(self->instances, is_home_of, kernel))
            g_hash_table_iter_remove(&next);
    }
}

void module_remove_instance(ifl_module *self, const executable_instance *instance)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_hash_table_remove(self->instances, instance);
}

cached_kernel *module_kernel(const ifl_module *module, job *owner, const executable *code,
                             const kernel_variant *variant)
{
    ifl_module *self = (ifl_module *)module;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    cached_kernel *cached = g_hash_table_lookup(self->kernels, variant);
    if (cached || !guest_can_take(BUDGET_JOB, NULL))
        return cached;
    executable_kernel *kernel = code->ops->prepare(owner, code, variant);
    if (!kernel)
        return NULL;

    kernel->executable = code;
    kernel->variant = *variant;
    kernel->program->reports_instructions = variant->reports_instructions;
    cached = g_new0(cached_kernel, 1);
    cached->kernel = kernel;
    g_mutex_init(&cached->lock);
    /* What was prepared during a stop may lack some of its parts. */
    if (guest_must_stop()) {
        free_kernel(cached);
        return NULL;
    }
    g_hash_table_insert(self->kernels, &kernel->variant, cached);
    return cached;
}

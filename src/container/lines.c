#include "container/lines.h"

#include <elfutils/libdw.h>

static void add_rows(line_table *table, Dwarf_Lines *lines, size_t count, arena *memory)
{
    const char *last_name = NULL, *last_copy = NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        Dwarf_Addr address = 0;
        int line = 0, column = 0;
        bool ends = false;
        const char *name = dwarf_linesrc(row, NULL, NULL);
        dwarf_lineaddr(row, &address);
        dwarf_lineno(row, &line);
        dwarf_linecol(row, &column);
        dwarf_lineendsequence(row, &ends);
        if (name != last_name) {
            last_name = name;
            last_copy = arena_string(memory, name);
        }
        *LIST_ADD(memory, *table) = (line_row){.address = (uint32_t)address,
                                               .line = ends || !name ? 0 : (uint32_t)line,
                                               .column = (uint32_t)column,
                                               .file = last_copy};
    }
}

static int compare_rows(const void *left, const void *right, void *unused)
{
    (void)unused;
    const line_row *a = left, *b = right;
    /* The end of one sequence comes before the start of the next. */
    if (a->address == b->address)
        return (a->line != 0) - (b->line != 0);
    return a->address < b->address ? -1 : 1;
}

line_table lines_read(const image *from, arena *memory)
{
    line_table table = {0};
    Dwarf *dwarf = dwarf_begin_elf(image_lock_elf(from), DWARF_C_READ, NULL);
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *lines;
    size_t count;
    for (Dwarf_Off offset = 0;
         dwarf && dwarf_next_lines(dwarf, offset, &offset, &unit, NULL, NULL, &lines, &count) == 0;)
        add_rows(&table, lines, count, memory);
    dwarf_end(dwarf);
    image_unlock_elf(from);
    /* This sort is stable. */
    g_qsort_with_data(table.items, (int)table.count, sizeof(line_row), compare_rows, NULL);
    return table;
}

ptrdiff_t lines_find(const line_table *table, uint32_t address)
{
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return (ptrdiff_t)low - 1;
}

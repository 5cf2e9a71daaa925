/* Several maps in one launch. The groups of the small pieces come first. Each has a row in `table`:
 * its first group, the number of its code, and where in the table its arguments are. The largest
 * piece takes the other groups, and its arguments come by value. */
PIECES_KERNEL void pieces(ALL_BUFFERS, __global const long *restrict table, GIVEN)
{
    BIND_GIVEN;
    const long group = get_group_id(0);
    if (group >= given->small_groups) {
        RUN_LARGEST(given->largest, group - given->small_groups);
        return;
    }
    __global const long *row = table;
    for (long left = given->rows; left > 1; left -= left / 2) {
        if (row[3 * (left / 2)] <= group)
            row += 3 * (left / 2);
    }
    switch (row[1]) {
        EACH_CODE(table + row[2], group - row[0])
    }
}

// Build with: -cl-std=CL3.0
// The running sums of each row.
kernel void scan_rows(global const int *rows, global int *sums) {
    sums[get_global_id(0)] = work_group_scan_inclusive_add(rows[get_global_id(0)]);
}

// Build with: -cl-std=CL3.0
// The running sums of each row, through one scan for each sub-group.
kernel void scan_rows(global const int *rows, global int *sums, local int *parts) {
    int sum = sub_group_scan_inclusive_add(rows[get_global_id(0)]);
    if (get_sub_group_local_id() == get_sub_group_size() - 1) parts[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < get_sub_group_id(); i++) sum += parts[i];
    sums[get_global_id(0)] = sum;
}

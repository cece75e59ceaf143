// Build with: -cl-std=CL3.0
// The sum of each row, through one reduction for each sub-group.
kernel void sum_rows(global const int *rows, global int *sums, local int *parts) {
    int part = sub_group_reduce_add(rows[get_global_id(0)]);
    if (get_sub_group_local_id() == 0) parts[get_sub_group_id()] = part;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        int sum = 0;
        for (uint i = 0; i < get_num_sub_groups(); i++) sum += parts[i];
        sums[get_group_id(0)] = sum;
    }
}

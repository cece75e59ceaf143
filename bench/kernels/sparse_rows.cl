// y = A x for compressed sparse rows, with a team of 32 work-items on each row.
#define TEAM 32

kernel void multiply(global const int *first, global const int *columns, global const float *values,
                     global const float *x, global float *y) {
    local float parts[128];
    int id = get_local_id(0), member = id % TEAM, row = get_global_id(0) / TEAM;
    float sum = 0;
    for (int i = first[row] + member; i < first[row + 1]; i += TEAM) sum += values[i] * x[columns[i]];
    parts[id] = sum;
    for (int reach = TEAM / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < reach) parts[id] += parts[id + reach];
    }
    if (member == 0) y[row] = parts[id];
}

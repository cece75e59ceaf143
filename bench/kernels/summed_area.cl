// A summed-area table: a group scans each row by doubling, then a work-item runs down each column.
#define GROUP 256

kernel void scan_rows(global const uchar* image, global uint* table, int width) {
    local uint sums[2][GROUP];
    int id = get_local_id(0), line = get_group_id(0) * width;
    uint carry = 0;
    for (int start = 0; start < width; start += GROUP) {
        int side = 0;
        sums[side][id] = image[line + start + id];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int reach = 1; reach < GROUP; reach *= 2) {
            uint sum = sums[side][id];
            if (id >= reach)
                sum += sums[side][id - reach];
            side = 1 - side;
            sums[side][id] = sum;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        table[line + start + id] = carry + sums[side][id];
        carry += sums[side][GROUP - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void scan_columns(global uint* table, int width, int height) {
    int column = get_global_id(0);
    uint sum = 0;
    for (int row = 0; row < height; row++) {
        sum += table[row * width + column];
        table[row * width + column] = sum;
    }
}

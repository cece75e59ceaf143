// Needleman and Wunsch's score for pairs of sequences: a group sweeps the diagonals of one table.
#define LENGTH 64

kernel void align(global const uchar *first, global const uchar *second, global int *scores) {
    local int table[LENGTH + 1][LENGTH + 1];
    int row = get_local_id(0) + 1, start = get_group_id(0) * LENGTH;
    table[row][0] = table[0][row] = -row;
    if (row == 1) table[0][0] = 0;
    for (int diagonal = 2; diagonal <= 2 * LENGTH; diagonal++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int column = diagonal - row;
        if (column >= 1 && column <= LENGTH) {
            int match = first[start + row - 1] == second[start + column - 1] ? 2 : -1;
            int gap = max(table[row - 1][column], table[row][column - 1]) - 1;
            table[row][column] = max(table[row - 1][column - 1] + match, gap);
        }
    }
    if (row == LENGTH) scores[get_group_id(0)] = table[LENGTH][LENGTH];
}

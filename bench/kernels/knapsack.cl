// The best value for each capacity, one launch for each item.
kernel void offer(global const int *before, global int *after, int weight, int value) {
    int room = get_global_id(0);
    after[room] = room < weight ? before[room] : max(before[room], before[room - weight] + value);
}

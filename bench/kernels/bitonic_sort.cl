// A sorting network. Exchanges within BLOCK keys happen in local memory, wider ones a launch each.
#define BLOCK 512

// The lower index of the pair that work-item `id` compares.
uint lower_of(uint id, uint gap) {
    return 2 * id - (id & (gap - 1));
}

// Merges runs of `shortest` to `longest` keys, as far as their gaps fit a block.
kernel void merge_local(global const uint* from, global uint* to, uint shortest, uint longest) {
    local uint keys[BLOCK];
    uint id = get_local_id(0), base = get_group_id(0) * BLOCK;
    keys[id] = from[base + id];
    keys[id + BLOCK / 2] = from[base + id + BLOCK / 2];
    for (uint run = shortest; run <= longest; run *= 2) {
        for (uint gap = (run < BLOCK ? run : BLOCK) / 2; gap > 0; gap /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint low = lower_of(id, gap);
            uint a = keys[low], b = keys[low + gap];
            bool swap = (a > b) == (((base + low) & run) == 0);
            keys[low] = swap ? b : a;
            keys[low + gap] = swap ? a : b;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    to[base + id] = keys[id];
    to[base + id + BLOCK / 2] = keys[id + BLOCK / 2];
}

kernel void merge_global(global uint* keys, uint run, uint gap) {
    uint low = lower_of(get_global_id(0), gap);
    uint a = keys[low], b = keys[low + gap];
    bool swap = (a > b) == ((low & run) == 0);
    keys[low] = swap ? b : a;
    keys[low + gap] = swap ? a : b;
}

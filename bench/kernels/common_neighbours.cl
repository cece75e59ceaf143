// How many neighbours each pair of nodes shares, by merging their sorted lists.
kernel void intersect(global const int *lists, global const int2 *pairs, global int *counts, int degree) {
    int2 pair = pairs[get_global_id(0)];
    global const int *a = lists + pair.x * degree, *b = lists + pair.y * degree;
    int i = 0, j = 0, count = 0;
    while (i < degree && j < degree) {
        if (a[i] < b[j]) i++;
        else if (a[i] > b[j]) j++;
        else count++, i++, j++;
    }
    counts[get_global_id(0)] = count;
}

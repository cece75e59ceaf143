// The probe of a database join: a binary search that gives the key's row, or -1.
kernel void probe(global const int* sorted, global const int* keys, global int* rows, int length) {
    int key = keys[get_global_id(0)];
    int low = 0, high = length - 1, row = -1;
    while (low <= high) {
        int middle = (low + high) / 2;
        int found = sorted[middle];
        if (found == key) {
            row = middle;
            break;
        }
        if (found < key)
            low = middle + 1;
        else
            high = middle - 1;
    }
    rows[get_global_id(0)] = row;
}

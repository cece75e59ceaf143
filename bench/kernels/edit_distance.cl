// Levenshtein's distance from each word to one query, with a private row of the table.
#define LENGTH 40

kernel void compare(global const uchar *words, constant uchar *query, global int *distances) {
    global const uchar *word = words + get_global_id(0) * LENGTH;
    int row[LENGTH + 1];
    for (int j = 0; j <= LENGTH; j++) row[j] = j;
    for (int i = 1; i <= LENGTH; i++) {
        int corner = row[0];
        row[0] = i;
        for (int j = 1; j <= LENGTH; j++) {
            int replaced = corner + (word[i - 1] != query[j - 1]);
            corner = row[j];
            row[j] = min(replaced, min(row[j], row[j - 1]) + 1);
        }
    }
    distances[get_global_id(0)] = row[LENGTH];
}

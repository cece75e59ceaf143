// The assignment step of k-means, with the points stored one feature after another.
kernel void assign(global const float* points, global const float* centres, global int* nearest,
                   int count, int features, int clusters) {
    int point = get_global_id(0);
    if (point >= count)
        return;
    float least = FLT_MAX;
    int best = 0;
    for (int cluster = 0; cluster < clusters; cluster++) {
        float distance = 0;
        for (int f = 0; f < features; f++) {
            float difference = points[f * count + point] - centres[cluster * features + f];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            best = cluster;
        }
    }
    nearest[point] = best;
}

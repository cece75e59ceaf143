// Connected components: each edge pulls the labels of its ends down to the lesser.
kernel void start(global int *labels) {
    labels[get_global_id(0)] = get_global_id(0);
}

kernel void join(global const int2 *edges, global int *labels) {
    int2 edge = edges[get_global_id(0)];
    int first = labels[edge.x], second = labels[edge.y];
    if (first < second) atomic_min(labels + edge.y, first);
    else if (second < first) atomic_min(labels + edge.x, second);
}

// The force on each point of a mesh from springs to its listed neighbours.
kernel void pull(global const float4 *points, global const int *neighbours, global float4 *forces,
                 int count) {
    int i = get_global_id(0);
    float4 here = points[i], force = 0;
    for (int k = 0; k < count; k++) {
        float4 offset = points[neighbours[i * count + k]] - here;
        force += normalize(offset) * (length(offset) - 0.5f);
    }
    forces[i] = force;
}

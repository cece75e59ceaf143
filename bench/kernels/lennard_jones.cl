// Molecular forces from neighbour lists of uneven length, with a cut-off.
kernel void forces(global const float4* positions, global const int* neighbours,
                   global const int* counts, global float4* forces, float cutoff_squared) {
    int atom = get_global_id(0), atoms = get_global_size(0);
    float4 here = positions[atom], force = 0;
    for (int k = 0; k < counts[atom]; k++) {
        float4 offset = here - positions[neighbours[k * atoms + atom]];
        float squared = offset.x * offset.x + offset.y * offset.y + offset.z * offset.z;
        if (squared < cutoff_squared) {
            float inverse2 = 1 / squared, inverse6 = inverse2 * inverse2 * inverse2;
            force += offset * (inverse2 * inverse6 * (48 * inverse6 - 24));
        }
    }
    forces[atom] = force;
}

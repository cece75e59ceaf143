// A blur that keeps edges. Pixels outside the picture do not count.
kernel void blur(global const float *image, global float *result, int width, int height, int reach) {
    int x = get_global_id(0), y = get_global_id(1);
    float centre = image[y * width + x], sum = 0, weights = 0;
    for (int dy = -reach; dy <= reach; dy++) {
        for (int dx = -reach; dx <= reach; dx++) {
            if (x + dx < 0 || x + dx >= width || y + dy < 0 || y + dy >= height) continue;
            float other = image[(y + dy) * width + x + dx];
            float weight = exp(-(dx * dx + dy * dy) / 8.0f - 4 * (other - centre) * (other - centre));
            sum += weight * other;
            weights += weight;
        }
    }
    result[y * width + x] = sum / weights;
}

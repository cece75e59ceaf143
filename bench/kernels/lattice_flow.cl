// One step of a lattice Boltzmann fluid with nine speeds a cell, kept as an array of structs.
typedef struct {
    float speeds[9];
} Cell;

constant int DX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constant int DY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};

kernel void stream(global const Cell *cells, global Cell *next, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    Cell cell;
    float density = 0, ux = 0, uy = 0;
    for (int i = 0; i < 9; i++) {
        int from_x = x - DX[i], from_y = y - DY[i];
        from_x = from_x < 0 ? width - 1 : from_x == width ? 0 : from_x;
        from_y = from_y < 0 ? height - 1 : from_y == height ? 0 : from_y;
        cell.speeds[i] = cells[from_y * width + from_x].speeds[i];
        density += cell.speeds[i];
        ux += DX[i] * cell.speeds[i];
        uy += DY[i] * cell.speeds[i];
    }
    ux /= density;
    uy /= density;
    for (int i = 0; i < 9; i++) {
        float weight = i == 0 ? 4.0f / 9 : i < 5 ? 1.0f / 9 : 1.0f / 36;
        float along = 3 * (DX[i] * ux + DY[i] * uy);
        float rest = weight * density * (1 + along + along * along / 2 - 1.5f * (ux * ux + uy * uy));
        cell.speeds[i] += 1.25f * (rest - cell.speeds[i]);
    }
    next[y * width + x] = cell;
}

// The distance on the sphere from every place to every depot, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    double latitude, longitude;
} Place;

kernel void distances(global const Place* places, global const Place* depots, global double* km) {
    Place a = places[get_global_id(0)], b = depots[get_global_id(1)];
    double north = sin((b.latitude - a.latitude) / 2), east = sin((b.longitude - a.longitude) / 2);
    double haversine = pow(north, 2.0) + cos(a.latitude) * cos(b.latitude) * pow(east, 2.0);
    km[get_global_id(1) * get_global_size(0) + get_global_id(0)] = 12742 * asin(sqrt(haversine));
}

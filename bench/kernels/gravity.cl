// The acceleration of each body by all the others; w holds the mass.
kernel void accelerate(global const float4* bodies, global float4* accelerations, int count,
                       float softening) {
    float3 here = bodies[get_global_id(0)].xyz;
    float3 sum = 0;
    for (int j = 0; j < count; j++) {
        float4 other = bodies[j];
        float3 offset = other.xyz - here;
        float inverse = rsqrt(dot(offset, offset) + softening);
        sum += offset * (other.w * inverse * inverse * inverse);
    }
    accelerations[get_global_id(0)] = (float4)(sum, 0);
}

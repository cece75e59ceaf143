// Kernels as Aparapi makes them: the arguments are copied into a private struct, and each method
// reaches them through `this`.
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable

typedef struct app_Step$Body_s {
    float position;
    char alive;
} app_Step$Body;

typedef struct This_s {
    __global float *val$in;
    int val$in__javaArrayLength;
    __global float *val$out;
    __global app_Step$Body *bodies;
    __global int *total;
    __local int *partial_$local$;
    float scale;
    int passid;
} This;

int get_pass_id(This *this) { return this->passid; }

float app_Step__scaled(This *this, int index) { return ((this->val$in[index] * this->scale)); }

__kernel void map(__global float *val$in, int val$in__javaArrayLength, __global float *val$out,
                  float scale, int passid) {
    This thisStruct;
    This *this = &thisStruct;
    this->val$in = val$in;
    this->val$in__javaArrayLength = val$in__javaArrayLength;
    this->val$out = val$out;
    this->scale = scale;
    this->passid = passid;
    {
        int gid = get_global_id(0);
        if (gid < this->val$in__javaArrayLength) {
            this->val$out[gid] = app_Step__scaled(this, gid) + (float)get_pass_id(this);
        }
        return;
    }
}

__kernel void census(__global app_Step$Body *bodies, __global int *total,
                     __local int *partial_$local$, int passid) {
    This thisStruct;
    This *this = &thisStruct;
    this->bodies = bodies;
    this->total = total;
    this->partial_$local$ = partial_$local$;
    this->passid = passid;
    {
        int gid = get_global_id(0);
        int lid = get_local_id(0);
        this->partial_$local$[lid] = (this->bodies[gid].alive != 0) ? (int)this->bodies[gid].position : 0;
        for (int half$ = get_local_size(0) / 2; half$ > 0; half$ = half$ >> 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lid < half$) {
                this->partial_$local$[lid] = this->partial_$local$[lid] + this->partial_$local$[(lid + half$)];
            }
        }
        if (lid == 0) {
            atomic_add(&this->total[get_pass_id(this)], this->partial_$local$[0]);
        }
        return;
    }
}

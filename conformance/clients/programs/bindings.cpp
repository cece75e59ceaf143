// The C++ bindings: default objects, separate compilation, functors, local memory and binaries.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <iostream>
#include <numeric>

const char *const LIBRARY = "int square(int x) { return x * x; }";
const char *const KERNEL = R"(
    int square(int x);
    kernel void sum_squares(global const int *in, global int *sums, local int *row) {
        size_t id = get_local_id(0);
        row[id] = square(in[get_global_id(0)]);
        for (size_t half_way = get_local_size(0) / 2; half_way > 0; half_way /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (id < half_way) row[id] += row[id + half_way];
        }
        if (id == 0) sums[get_group_id(0)] = row[0];
    })";

bool sums_squares(const cl::Program &program) {
    const int count = 1024, group = 64;
    std::vector<int> numbers(count), sums(count / group), expected(count / group);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (int number : numbers) expected[number / group] += number * number;
    cl::Buffer in(numbers.begin(), numbers.end(), true), out(sums.begin(), sums.end(), false);
    cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::LocalSpaceArg> sum(program, "sum_squares");
    cl::EnqueueArgs range{cl::NDRange(count), cl::NDRange(group)};
    sum(range, in, out, cl::Local(group * sizeof(int))).wait();
    cl::copy(out, sums.begin(), sums.end());
    return sums == expected;
}

int main() {
    cl::Program library(LIBRARY), kernel(KERNEL);
    library.compile();
    kernel.compile();
    cl::Program linked = cl::linkProgram(library, kernel);
    cl::Program reloaded(cl::Context::getDefault(), {cl::Device::getDefault()},
                         linked.getInfo<CL_PROGRAM_BINARIES>());
    reloaded.build();
    if (!sums_squares(linked) || !sums_squares(reloaded)) return 1;
    std::cout << "all correct\n";
}

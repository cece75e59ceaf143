/* Cases that need a process of their own. The first argument names one, and a second multiplies the
 * work of memory_stays_flat. */
#define _GNU_SOURCE
#include "opencl.h"
#include <fenv.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(x) ((x) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #x), _exit(1)))
#define OK(call) CHECK((call) == 0)

enum { ITEMS = 64, PATIENCE_SECONDS = 600 };

static const char ADD[] = "kernel void k(global uint *o) { o[get_global_id(0)] += 2; }";
static const char ENDLESS[] = "kernel void k(volatile global uint *o) { while (!o[0]) {} }";
static const char STRAY[] = "kernel void k(global uint *o) { *(global uint *)(ulong)o[0] = 1; }";

static handle platform, device, context;
static int scale = 1;

/* A kernel `k` with a queue and a buffer of ITEMS zeros. */
typedef struct { handle queue, program, kernel, buffer; } Job;

static Job prepare(const char *source) {
    unsigned zeros[ITEMS] = {0};
    Job job = {.queue = clCreateCommandQueue(context, device, 0, NULL)};
    job.program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(job.program, 0, NULL, NULL, NULL, NULL));
    job.kernel = clCreateKernel(job.program, "k", NULL);
    job.buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
    OK(clSetKernelArg(job.kernel, 0, sizeof job.buffer, &job.buffer));
    return job;
}

static Job launch(Job job, size_t items) {
    handle event;
    OK(clEnqueueNDRangeKernel(job.queue, job.kernel, 1, NULL, &items, NULL, 0, NULL, &event));
    OK(clReleaseEvent(event));
    return job;
}

/* Gives the buffer's first word, and releases the job. */
static unsigned result(Job job) {
    unsigned word;
    OK(clEnqueueReadBuffer(job.queue, job.buffer, 1, 0, sizeof word, &word, 0, NULL, NULL));
    OK(clReleaseMemObject(job.buffer) | clReleaseKernel(job.kernel));
    OK(clReleaseProgram(job.program) | clReleaseCommandQueue(job.queue));
    return word;
}

static void on_threads(int count, size_t stack, void *(*work)(void *)) {
    pthread_t threads[count];
    pthread_attr_t attributes;
    OK(pthread_attr_init(&attributes) | pthread_attr_setstacksize(&attributes, stack));
    for (int i = 0; i < count; i++) OK(pthread_create(&threads[i], &attributes, work, NULL));
    for (int i = 0; i < count; i++) OK(pthread_join(threads[i], NULL));
}

/* Gives whether this is the child. The parent returns once the child has succeeded. */
static int in_child(void) {
    int status;
    pid_t child = fork();
    if (child == 0) alarm(PATIENCE_SECONDS);
    else CHECK(waitpid(child, &status, 0) == child && status == 0);
    return child == 0;
}

/* Field 0 is the address space and 1 the resident memory. */
static long bytes_in_use(int field) {
    long pages[2];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(fscanf(file, "%ld %ld", &pages[0], &pages[1]) == 2);
    fclose(file);
    return pages[field] * sysconf(_SC_PAGESIZE);
}

static void a_kernel_runs(void) { CHECK(result(launch(prepare(ADD), ITEMS)) == 2); }

static void a_child_sees_work_that_was_in_flight(void) {
    Job job = launch(prepare(ADD), ITEMS);
    int is_child = in_child();
    /* On a very busy machine the fork may give up waiting, and then the child must be told. */
    if (is_child && clFinish(job.queue) == CL_OUT_OF_RESOURCES) return;
    CHECK(result(launch(job, ITEMS)) == 4);
    a_kernel_runs();
}

static void a_child_does_not_wait_for_an_endless_kernel(void) {
    a_kernel_runs();
    Job job = launch(launch(prepare(ENDLESS), 1), 1);
    sleep(1);
    if (!in_child()) return;
    CHECK(clFinish(job.queue) == CL_OUT_OF_RESOURCES);
    CHECK(result(job) == 0);
    a_kernel_runs();
}

static void exit_with_work_in_flight(void) {
    atexit(a_kernel_runs);
    launch(launch(prepare(ENDLESS), 1), 1);
}

static volatile char *page;
static volatile int host_faults;

static void unprotect(int signal) {
    host_faults++;
    mprotect((void *)page, 1, PROT_READ | PROT_WRITE);
}

static void the_hosts_fault_handler_gets_only_its_own_faults(void) {
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = unprotect}, NULL));
    CHECK(clFinish(launch(prepare(STRAY), 1).queue) == CL_OUT_OF_RESOURCES);
    *page = 1;
    CHECK(host_faults == 1);
}

static void a_thread_that_blocks_signals_survives_a_fault(void) {
    sigset_t signals;
    OK(sigfillset(&signals) | sigdelset(&signals, SIGALRM));
    OK(pthread_sigmask(SIG_SETMASK, &signals, NULL));
    Job job = prepare(STRAY);
    for (int i = 0; i < 200; i++) CHECK(clFinish(launch(job, 1).queue) == CL_OUT_OF_RESOURCES);
    OK(pthread_sigmask(SIG_BLOCK, NULL, &signals));
    CHECK(sigismember(&signals, SIGSEGV));
}

static void an_overrun_spares_the_hosts_heap(void) {
    Job job = prepare("kernel void k(global int *o) { if (get_global_id(0)) return;"
                      "    for (int i = -1000; i < 1024 * (int)get_global_size(0); i++) o[i] = -1; }");
    char *text = strdup("the host's");
    OK(clFinish(launch(job, 100).queue));
    CHECK(clFinish(launch(job, 16 << 10).queue) == CL_OUT_OF_RESOURCES);
    handle large = clCreateBuffer(context, 0, 4 << 20, NULL, NULL);
    OK(clSetKernelArg(job.kernel, 0, sizeof large, &large));
    CHECK(clFinish(launch(job, 1100).queue) == CL_OUT_OF_RESOURCES);
    OK(strcmp(text, "the host's"));
    a_kernel_runs();
}

static void workers_leave_signals_to_the_host(void) {
    sigset_t signals;
    int taken;
    a_kernel_runs();
    OK(sigemptyset(&signals) | sigaddset(&signals, SIGTERM));
    OK(pthread_sigmask(SIG_BLOCK, &signals, NULL) | kill(getpid(), SIGTERM));
    OK(sigwait(&signals, &taken));
}

static void *run_nested_source(void *unused) {
    static char source[8192] = "kernel void k(global float *o) { o[0] = ";
    for (int i = 0; i < 200; i++) strcat(source, "(o[1] + ");
    strcat(source, "1e-10f + 1.0f + 1 / (1 / o[2])");
    for (int i = 0; i < 200; i++) strcat(source, ")");
    fesetround(FE_UPWARD);
    feenableexcept(FE_DIVBYZERO);
    CHECK(result(launch(prepare(strcat(source, "; }")), 1)) == 0x3f800000);
    CHECK(fegetround() == FE_UPWARD);
    return NULL;
}

static void a_small_stack_and_an_odd_float_mode_do_no_harm(void) {
    on_threads(1, 128 << 10, run_nested_source);
}

static void a_refused_allocation_is_an_error_code(void) {
    struct rlimit limit;
    int code;
    a_kernel_runs();
    OK(getrlimit(RLIMIT_AS, &limit));
    OK(setrlimit(RLIMIT_AS, &(struct rlimit){bytes_in_use(0) + (16 << 20), limit.rlim_max}));
    CHECK(!clCreateBuffer(context, 0, 256 << 20, NULL, &code));
    CHECK(code == CL_MEM_OBJECT_ALLOCATION_FAILURE);
    OK(setrlimit(RLIMIT_AS, &limit));
    a_kernel_runs();
}

static void idle_threads_sleep(void) {
    a_kernel_runs();
    for (int tries = 0; tries < 100; tries++) {
        clock_t before = clock();
        usleep(100000);
        if (clock() - before < CLOCKS_PER_SEC / 2000) return;
    }
    CHECK(!"the process uses the CPU while it is idle");
}

static void *enqueue_many(void *unused) {
    Job job = prepare(ADD);
    for (int round = 0; round < 10 * scale; round++) {
        for (int i = 0; i < 125; i++) launch(job, 4);
        OK(clFinish(job.queue));
    }
    CHECK(result(job) == 2500u * scale);
    return NULL;
}

/* 10,000 enqueues from 8 threads and 100 builds, times the scale. */
static void churn(void) {
    on_threads(8, 1 << 20, enqueue_many);
    for (unsigned i = 0; i < 100u * scale; i++) {
        char source[64];
        sprintf(source, "kernel void k(global uint *o) { o[0] = %u; }", i);
        CHECK(result(launch(prepare(source), 1)) == i);
    }
}

static void memory_stays_flat(void) {
    int full_scale = scale;
    scale = 1;
    churn();
    long before = bytes_in_use(1);
    scale = full_scale;
    churn();
    printf("resident: %ld KB, then %ld KB\n", before >> 10, bytes_in_use(1) >> 10);
    CHECK(bytes_in_use(1) - before < 4 << 20);
}

static void uneven_groups_all_run(void) {
    Job job = prepare("kernel void k(global uint *o) {"
                      "    for (uint j = get_group_id(0) % 64 ? 1 : 1000; j; j--) atomic_inc(o); }");
    size_t items = 64 * 64 * 4, local = 4;
    for (int i = 0; i < 10; i++)
        OK(clEnqueueNDRangeKernel(job.queue, job.kernel, 1, NULL, &items, &local, 0, NULL, NULL));
    CHECK(result(job) == 10 * 64 * 4 * (63 + 1000));
}

static Job other;
static sem_t called_back;

/* The read waits for a kernel on another queue, which only the pool runs. */
static void wait_in_callback(handle event, int status, void *job) {
    handle done;
    launch(other, 1);
    OK(clEnqueueBarrierWithWaitList(other.queue, 0, NULL, &done));
    OK(clEnqueueBarrierWithWaitList(((Job *)job)->queue, 1, &done, NULL));
    CHECK(result(*(Job *)job) == 2);
    OK(sem_post(&called_back));
}

static void a_callback_may_block(void) {
    Job job = prepare(ADD);
    handle gate = clCreateUserEvent(context, NULL), done;
    other = prepare(ADD);
    OK(sem_init(&called_back, 0, 0) | clEnqueueBarrierWithWaitList(job.queue, 1, &gate, NULL));
    OK(clEnqueueBarrierWithWaitList(launch(job, 1).queue, 0, NULL, &done));
    OK(clSetEventCallback(done, 0, wait_in_callback, &job));
    OK(clSetUserEventStatus(gate, 0));
    OK(sem_wait(&called_back));
}

static void gpu_habits(void) {
    int found = clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL), created;
    clCreateBuffer(context, 0, sizeof found, &found, &created);
    printf("%d %d\n", found, created);
}

#define CASE(name) if (!strcmp(argv[1], #name)) return name(), 0;

int main(int argc, char **argv) {
    alarm(PATIENCE_SECONDS);
    if (argc > 2) scale = atoi(argv[2]);
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    CASE(a_kernel_runs)
    CASE(a_child_sees_work_that_was_in_flight)
    CASE(a_child_does_not_wait_for_an_endless_kernel)
    CASE(exit_with_work_in_flight)
    CASE(the_hosts_fault_handler_gets_only_its_own_faults)
    CASE(a_thread_that_blocks_signals_survives_a_fault)
    CASE(an_overrun_spares_the_hosts_heap)
    CASE(workers_leave_signals_to_the_host)
    CASE(a_small_stack_and_an_odd_float_mode_do_no_harm)
    CASE(a_refused_allocation_is_an_error_code)
    CASE(idle_threads_sleep)
    CASE(memory_stays_flat)
    CASE(uneven_groups_all_run)
    CASE(a_callback_may_block)
    CASE(gpu_habits)
    return 2;
}

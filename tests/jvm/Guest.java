import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** The driver shares a JVM's process and its SIGSEGV, which raises Java's own exceptions. */
public class Guest {
    static final int CL_OUT_OF_RESOURCES = -5;
    static final String SQUARE = "kernel void k(global int *x) { int i = get_global_id(0); x[i] *= i; }";
    static final String WILD = "kernel void k(global int *x) { *(global int *)(long)x[0] = 1; }";

    /** Builds and runs kernel k, with a work-item for each value. Gives OpenCL's error code. */
    static native int launch(String source, int[] values);

    static void check(boolean holds, String what) {
        if (!holds) throw new AssertionError(what);
    }

    static void kernelRuns() {
        int[] values = IntStream.range(0, 40_000).toArray();
        int[] squares = Arrays.stream(values).map(i -> i * i).toArray();
        check(launch(SQUARE, values) == 0 && Arrays.equals(values, squares), "the kernel's result");
    }

    static void kernelFaultIsAnError() {
        for (int size : new int[] {1, 40_000}) {
            check(launch(WILD, new int[size]) == CL_OUT_OF_RESOURCES, "a kernel's fault is an error");
        }
    }

    static int lengthOf(int[] array) {
        return array.length;
    }

    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    /** Often enough that both interpreted and compiled code meet the null. */
    static void javaGetsItsExceptions() {
        int caught = 0;
        int[] array = {};
        for (int i = 0; i < 200_000; i++) {
            try {
                lengthOf(i % 20_000 == 0 ? null : array);
            } catch (NullPointerException expected) {
                caught++;
            }
        }
        check(caught == 10, "null pointers");
        try {
            descend(0);
        } catch (StackOverflowError expected) {
            return;
        }
        check(false, "stack overflow");
    }

    static void everything() {
        for (int round = 0; round < 3; round++) {
            kernelRuns();
            javaGetsItsExceptions();
            kernelFaultIsAnError();
            javaGetsItsExceptions();
            System.gc();
        }
    }

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        everything();
        // On two threads at once, one of them with a small stack.
        var other = CompletableFuture.runAsync(
            Guest::everything, task -> new Thread(null, task, "small", 256 << 10).start());
        everything();
        other.join();
        System.out.println("In a JVM: passed");
    }
}

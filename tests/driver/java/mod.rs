//! Kernels in the shapes that translators of Java bytecode give them.

use crate::support::*;
use std::process::Command;

const HEAP: &str = include_str!("heap.cl");
const FIELDS: &str = include_str!("fields.cl");

// The class numbers of heap.cl.
const OUT_OF_MEMORY: i32 = 1;
const ARITHMETIC: i32 = 2;
const NODE: i32 = 4;
const TASK: i32 = 5;
const SQUARE: i32 = 6;
const TRIANGLE: i32 = 7;
const ARRAY: i32 = 8;

struct Task {
    count: i32,
    divisor: i32,
    y: f32,
    /// The class and side of each.
    shapes: Vec<[i32; 2]>,
}

/// The list's values from its head on, or the exception's class and detail.
type Outcome = Result<Vec<i32>, [i32; 2]>;

impl Task {
    fn random(random: &mut fastrand::Rng) -> Self {
        let shapes = (0..random.usize(..8))
            .map(|_| [random.i32(SQUARE..=TRIANGLE), random.i32(0..100)])
            .collect();
        Self {
            count: random.i32(0..12),
            divisor: random.i32(-9..20),
            y: 3.5 + random.f32(),
            shapes,
        }
    }

    fn expected(&self) -> Outcome {
        let mut list = Vec::new();
        for i in 0..self.count {
            let area = match self.shapes.get(i as usize) {
                Some(&[SQUARE, side]) => side * side,
                Some(&[_, side]) => side * (side + 1) / 2,
                None => -i,
            };
            let next = |&x: &f32| Some(self.y * x * (1.0 - f64::from(x)) as f32);
            let orbit = std::iter::successors(Some((i + 1) as f32 / 16.0), next);
            let sum = area + orbit.take(40).take_while(|&x| x < 1.0).count() as i32;
            list.insert(0, sum.checked_div(self.divisor - i).ok_or([ARITHMETIC, sum])?);
        }
        Ok(list)
    }

    fn serialise(&self, heap: &mut Vec<i32>) -> i32 {
        let mut array = vec![ARRAY, self.shapes.len() as i32];
        array.extend(self.shapes.iter().map(|shape| add_object(heap, shape)));
        let shapes = add_object(heap, &array);
        add_object(heap, &[TASK, self.count, self.divisor, self.y.to_bits() as i32, shapes])
    }
}

fn add_object(heap: &mut Vec<i32>, words: &[i32]) -> i32 {
    heap.extend(words);
    4 * (heap.len() - words.len()) as i32
}

fn deserialise(heap: &[i32], mut reference: i32) -> Outcome {
    let mut list = Vec::new();
    while reference != 0 {
        let object = &heap[reference as usize / 4..];
        if object[0] != NODE {
            return Err([object[0], object[1]]);
        }
        list.push(object[1]);
        reference = object[2];
    }
    Ok(list)
}

/// Runs random tasks with this many free bytes, and gives what each did and should have done.
fn run_tasks(free_bytes: usize) -> Vec<(Outcome, Outcome)> {
    let mut random = fastrand::Rng::with_seed(7);
    let tasks: Vec<_> = (0..1001).map(|_| Task::random(&mut random)).collect();
    let mut heap = vec![0; 3];
    heap[2] = add_object(&mut heap, &[OUT_OF_MEMORY, 0]);
    let references: Vec<_> = tasks.iter().map(|task| task.serialise(&mut heap)).collect();
    heap[0] = 4 * heap.len() as i32;
    heap[1] = heap[0] + free_bytes as i32;
    heap.resize(heap.len() + free_bytes / 4, -1);

    let queue = Queue::new();
    let [heap, references, results] =
        [heap, references, vec![-1; tasks.len()]].map(|words| queue.buffer(&words));
    let kernel = queue.build(HEAP, "").kernel("run_tasks", &[&heap, &references, &results]);
    queue.launch(&kernel, &[tasks.len()], None);
    let heap = queue.read(&heap);
    let outcomes = queue.read(&results).into_iter().map(|result| deserialise(&heap, result));
    outcomes.zip(tasks.iter().map(Task::expected)).collect()
}

#[test]
fn tasks_allocate_throw_and_catch() {
    let outcomes = run_tasks(1 << 18);
    assert!(outcomes.iter().any(|(_, expected)| expected.is_err()));
    outcomes.iter().for_each(|(got, expected)| assert_eq!(got, expected));
}

#[test]
fn a_full_heap_fails_some_tasks_and_spoils_none() {
    let (failed, others): (Vec<_>, Vec<_>) =
        run_tasks(1 << 15).into_iter().partition(|(got, _)| *got == Err([OUT_OF_MEMORY, 0]));
    assert!(failed.len() > 100 && others.len() > 100, "{} failed", failed.len());
    others.iter().for_each(|(got, expected)| assert_eq!(got, expected));
}

#[test]
fn arrays_are_reached_through_this() {
    let queue = Queue::new();
    let values: Vec<_> = (0..1001).map(|i| i as f32).collect();
    let (input, output) = (queue.buffer(&values), queue.buffer(&[-1f32; 1024]));
    let program = queue.build(FIELDS, "");
    let kernel = program.kernel("map", &[&input, &1001, &output, &0.5f32, &3]);
    queue.launch(&kernel, &[1024], Some(&[256]));
    let expected = values.iter().map(|value| value * 0.5 + 3.0).chain([-1.0; 23]);
    assert_eq!(queue.read(&output), expected.collect::<Vec<_>>());
}

#[test]
fn objects_and_local_memory_are_reached_through_this() {
    let queue = Queue::new();
    let is_alive = |i: u32| i % 3 != 1;
    let bodies: Vec<_> = (0..1024).map(|i| [(i as f32).to_bits(), is_alive(i).into()]).collect();
    let (bodies, total) = (queue.buffer(&bodies), queue.buffer(&[0u32; 2]));
    let kernel = queue.build(FIELDS, "").kernel("census", &[&bodies, &total, &Local(512), &1]);
    queue.launch(&kernel, &[1024], Some(&[128]));
    assert_eq!(queue.read(&total), [0, (0..1024).filter(|&i| is_alive(i)).sum()]);
}

/// The back end is chosen once in a process, so children repeat the tests above.
#[test]
fn all_are_right_as_simd_lanes() {
    for backend in ["cranelift", "avx2", "avx512"] {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["java::", "--skip", "simd_lanes", "--nocapture", "--test-threads=1"])
            .envs([("LANECL_BACKEND", backend), ("LANECL_LOG", "1")])
            .output()
            .unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{backend}: {log}");
        for kernel in ["run_tasks", "map", "census"] {
            let report = log.lines().find(|line| line.contains(&format!("compiled {kernel} ")));
            assert!(report.is_some_and(|line| line.contains(" lanes along ")), "{backend}: {log}");
        }
    }
}

//! `lanecl demo`: runs four kernels, checks each against plain Rust, and writes a picture.

mod bmp;
pub mod client;

use crate::{Result, VERSION, cannot, say};
use client::{Client, Launch};
use std::path::Path;
use std::time::{Duration, Instant};

const MATRIX: usize = 512;
const TILE: usize = 16;
const WIDTH: usize = 1280;
const HEIGHT: usize = 720;
const PIXELS: usize = WIDTH * HEIGHT;
const LEVELS: usize = 256;
/// The first pixel's point, the width of a pixel, and the constant of the Julia set.
const VIEW: [f32; 5] = [-1.6, -0.9, 0.0025, -0.8, 0.156];
/// For red, green, blue and alpha.
const POWERS: [f32; 4] = [1.5, 0.7, 0.35, 0.0];

pub fn run(picture: &Path) -> Result<()> {
    let mut client = Client::new()?;
    say(format!("LaneCL {VERSION} on {}", client.describe_device()?))?;
    let began = Instant::now();
    client.build(include_str!("kernels.cl"), &format!("-D TILE={TILE} -D LEVELS={LEVELS}"))?;
    say(row("build", "four kernels of OpenCL C", began.elapsed()))?;
    multiply(&client)?;
    let steps = julia(&client)?;
    histogram(&client, &steps)?;
    let pixels = paint(&client, &steps)?;
    std::fs::write(picture, bmp::encode(WIDTH, &pixels)).map_err(cannot("write", picture))?;
    say(format!("Each kernel's time includes compiling it. The picture is {}", picture.display()))
}

fn multiply(client: &Client) -> Result<()> {
    // Small whole numbers, so that every sum is exact.
    let matrix =
        |period| (0..MATRIX * MATRIX).map(|index| (index % period) as f32).collect::<Vec<_>>();
    let (a, b) = (matrix(7), matrix(11));
    let launch = Launch { kernel: c"multiply", global: &[MATRIX; 2], local: &[TILE; 2] };
    let (product, time) =
        client.run::<f32>(launch, a.len(), &[&client.buffer(&a)?, &client.buffer(&b)?])?;
    let mut expected = vec![0.0; a.len()];
    for (sums, row) in expected.chunks_mut(MATRIX).zip(a.chunks(MATRIX)) {
        for (left, rights) in row.iter().zip(b.chunks(MATRIX)) {
            sums.iter_mut().zip(rights).for_each(|(sum, right)| *sum += left * right);
        }
    }
    report("multiply", &format!("{MATRIX} x {MATRIX}, with barriers"), time, product == expected)
}

fn julia(client: &Client) -> Result<Vec<u32>> {
    let launch = Launch { kernel: c"julia", global: &[WIDTH, HEIGHT], local: &[] };
    let (steps, time) = client.run::<u32>(launch, PIXELS, &[&client.buffer(&VIEW)?])?;
    let expected = (0..PIXELS).map(|pixel| {
        let [left, top, scale, real, imaginary] = VIEW;
        let start = (left + scale * (pixel % WIDTH) as f32, top + scale * (pixel / WIDTH) as f32);
        let next = |&(x, y): &(f32, f32)| Some((x * x - y * y + real, 2.0 * x * y + imaginary));
        let orbit = std::iter::successors(Some(start), next).take(LEVELS - 1);
        orbit.take_while(|(x, y)| x * x + y * y < 4.0).count() as u32
    });
    let is_right = expected.eq(steps.iter().copied());
    report("julia", &format!("{WIDTH} x {HEIGHT}, divergent loops"), time, is_right)?;
    Ok(steps)
}

fn histogram(client: &Client, steps: &[u32]) -> Result<()> {
    let launch = Launch { kernel: c"histogram", global: &[PIXELS], local: &[LEVELS] };
    let (counts, time) = client.run::<u32>(launch, LEVELS, &[&client.buffer(steps)?])?;
    let mut expected = [0; LEVELS];
    steps.iter().for_each(|&step| expected[step as usize] += 1);
    report("histogram", "local and global atomics", time, counts == expected)
}

fn paint(client: &Client, steps: &[u32]) -> Result<Vec<[u8; 4]>> {
    let launch = Launch { kernel: c"paint", global: &[PIXELS], local: &[] };
    let (pixels, time) = client.run::<[u8; 4]>(
        launch,
        PIXELS,
        &[&client.buffer(steps)?, &client.buffer(&POWERS)?],
    )?;
    let is_right = pixels.iter().zip(steps).all(|(pixel, &step)| {
        let level = (step + 1) as f32 / LEVELS as f32;
        let is_near =
            |(&channel, power)| (255.0 * level.powf(power) - f32::from(channel)).abs() < 0.501;
        pixel.iter().zip(POWERS).all(is_near)
    });
    report("paint", "vectors and math functions", time, is_right)?;
    Ok(pixels)
}

fn row(name: &str, what: &str, time: Duration) -> String {
    format!("  {name:10} {what:28} {:7.1} ms", time.as_secs_f64() * 1e3)
}

fn report(name: &str, what: &str, time: Duration, is_right: bool) -> Result<()> {
    if !is_right {
        return Err(format!("the kernel '{name}' gave a wrong result").into());
    }
    say(format!("{}  correct", row(name, what, time)))
}

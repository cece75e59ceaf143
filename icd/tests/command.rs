//! The command as a user meets it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// An empty folder, with a space in its name.
fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("command {name}"));
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn lanecl(home: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lanecl"));
    command.args(arguments).current_dir(home).env("XDG_CACHE_HOME", home);
    command.env_remove("LANECL_LENIENT").output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[test]
fn the_demo_checks_its_kernels_and_writes_a_picture() {
    let home = folder("demo");
    let output = lanecl(&home, &["demo"]);
    assert!(output.status.success(), "{}", text(&output.stderr));
    assert_eq!(text(&output.stdout).matches("correct").count(), 4);
    assert!(fs::read(home.join("lanecl-demo.bmp")).unwrap().starts_with(b"BM"));
}

#[test]
fn a_program_finds_the_driver_even_after_damage() {
    let home = folder("run");
    let script = r#"cat "$OCL_ICD_VENDORS"*.icd; echo "$LANECL_LENIENT $1"; exit 7"#;
    for _ in 0..2 {
        let output = lanecl(&home, &["run", "--", "sh", "-c", script, "sh", "a $b"]);
        let (library, rest) = text(&output.stdout).split_once('\n').unwrap();
        assert_eq!((output.status.code(), rest), (Some(7), "1 a $b\n"));
        assert!(fs::read(library).unwrap().starts_with(b"\x7fELF"));
        fs::write(library, "damaged").unwrap();
    }
}

#[test]
fn mistakes_are_named() {
    let home = folder("mistakes");
    for (arguments, status, message) in [
        (&["run", "./absent"][..], 127, "cannot run './absent'"),
        (&["run", "--"], 2, "usage:"),
        (&["dmeo"], 2, "'dmeo'"),
    ] {
        let output = lanecl(&home, arguments);
        assert_eq!(output.status.code(), Some(status));
        assert!(text(&output.stderr).contains(message), "{}", text(&output.stderr));
    }
}

/// Every path under the folder, sorted.
fn tree(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = entries.flat_map(|path| [tree(&path), vec![path]].concat()).collect();
    paths.sort();
    paths
}

/// What a command that must succeed prints.
fn printed(home: &Path, arguments: &[&str]) -> String {
    let output = lanecl(home, arguments);
    assert!(output.status.success(), "{arguments:?}: {}", text(&output.stderr));
    text(&output.stdout).into()
}

/// What a command that must fail complains of.
fn refusal(home: &Path, arguments: &[&str]) -> String {
    let output = lanecl(home, arguments);
    assert!(matches!(output.status.code(), Some(1 | 2)), "{arguments:?}: {}", output.status);
    text(&output.stderr).into()
}

#[test]
fn uninstalling_undoes_installing_and_no_more() {
    let home = folder("install");
    fs::create_dir_all(home.join("old/lib")).unwrap();
    fs::create_dir_all(home.join("old/etc/OpenCL/vendors")).unwrap();
    fs::write(home.join("old/etc/OpenCL/vendors/other.icd"), "libother.so\n").unwrap();
    let before = tree(&home);
    for prefix in ["old", "it's/new"] {
        for _ in 0..2 {
            assert!(printed(&home, &["install", "--prefix", prefix]).contains("OCL_ICD_VENDORS="));
        }
        let icd = fs::read_to_string(home.join(prefix).join("etc/OpenCL/vendors/lanecl.icd"));
        assert!(fs::read(icd.unwrap().trim_end()).unwrap().starts_with(b"\x7fELF"));
        printed(&home, &["uninstall", "--prefix", &format!("old/../{prefix}/")]);
        assert_eq!(tree(&home), before);
    }
    assert!(printed(&home, &["uninstall", "--prefix", "old"]).contains("nothing is installed"));
}

#[test]
fn another_installation_is_left_alone() {
    let home = folder("foreign");
    fs::create_dir_all(home.join("etc/OpenCL/vendors")).unwrap();
    fs::write(home.join("etc/OpenCL/vendors/lanecl.icd"), "/opt/liblanecl.so\n").unwrap();
    let before = tree(&home);
    assert!(refusal(&home, &["install", "--prefix", "."]).contains("another installation"));
    assert!(printed(&home, &["uninstall", "--prefix", "."]).contains("kept"));
    assert_eq!(tree(&home), before);
}

#[test]
fn a_failed_installation_leaves_nothing() {
    let home = folder("blocked");
    fs::write(home.join("etc"), "").unwrap();
    assert!(refusal(&home, &["install", "--prefix", "."]).contains("cannot make"));
    assert_eq!(tree(&home), [home.join("etc")]);
}

#[test]
fn info_says_why_the_loader_does_not_list_the_driver() {
    let home = folder("info");
    let info = |vendors: &Path| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lanecl"));
        command.arg("info").env("OCL_ICD_VENDORS", vendors).env("LANECL_THREADS", "3");
        String::from_utf8(command.env_remove("OCL_ICD_FILENAMES").output().unwrap().stdout).unwrap()
    };
    let unregistered = info(&home);
    assert!(unregistered.contains(", 3 threads") && unregistered.contains("LANECL_THREADS=3"));
    if unregistered.contains("there is no ICD loader") {
        return;
    }
    assert!(unregistered.contains("not registered"), "{unregistered}");
    printed(&home, &["install", "--prefix", "."]);
    let vendors = home.join("etc/OpenCL/vendors/");
    assert!(info(&vendors).contains("lists LaneCL"));
    fs::remove_file(home.join("lib/lanecl/liblanecl.so")).unwrap();
    assert!(info(&vendors).contains("the registered driver fails"));
}

const SOURCE: &str = "\u{feff}#include \"scale.h\"\r
kernel void lookup(global float *out, global const float *table, global const int *keys) {\r
    int key = keys[get_global_id(0)];\r
    float found = table[key];\r
    out[get_global_id(0)] = SCALE(found);\r
}\r
kernel void column(global int *out, int stride) {\r
    out[get_global_id(0) * stride] = get_local_id(0);\r
}\r
kernel void sample(global float4 *out, read_only image2d_t image, sampler_t how) {\r
    int x = get_global_id(0), y = get_global_id(1);\r
    out[y * 64 + x] = read_imagef(image, how, (float2)(x, y));\r
}\r
";

fn sources(name: &str) -> PathBuf {
    let home = folder(name);
    fs::create_dir(home.join("cl")).unwrap();
    fs::write(home.join("cl/a.cl"), SOURCE).unwrap();
    fs::write(home.join("cl/scale.h"), "#define SCALE(x) (x * (FACTOR))").unwrap();
    home
}

#[test]
fn compile_explains_accesses_by_line() {
    let home = sources("explain");
    let compile = |rest: &[&str]| {
        let first = ["compile", "cl/a.cl", "-D", "FACTOR=sizeof \"a b\"", "--backend=avx2"];
        printed(&home, &[&first, rest].concat())
    };
    let report = compile(&[]);
    assert!(report.contains("kernel column (avx2, groups of 256): 8 lanes"), "{report}");
    assert!(report.contains("kernel sample (avx2, 2D"), "{report}");
    assert!(report.contains("cl/a.cl:3: load: one vector\n"), "{report}");
    let line = |start| report.lines().find(|line| line.trim().starts_with(start)).unwrap();
    assert!(line("cl/a.cl:4: load").ends_with("gather") && line("cl/a.cl:8:").ends_with("scatter"));
    let specialised = compile(&["--kernel", "column", "--arg", "stride=1", "--local-size", "64"]);
    assert!(specialised.ends_with("cl/a.cl:8: store: one vector\n"), "{specialised}");
}

#[test]
fn compile_prints_each_stage() {
    let home = sources("stages");
    let emit = |rest: &[&str]| {
        let first = ["compile", "cl/a.cl", "--options", "-D FACTOR=2 -w", "--backend", "cranelift"];
        printed(&home, &[&first, rest].concat())
    };
    assert!(!emit(&["--kernel=lookup", "--emit=scalar"]).contains("f32x4"));
    assert!(emit(&["--kernel=lookup", "--emit=lane"]).contains("f32x4"));
    assert!(emit(&["--kernel=lookup", "--emit=asm"]).contains("; line 5"));
    let open = ["--kernel=sample", "--emit=scalar"];
    let known = [&open[..], &["--arg", "image=r,float", "--arg", "how=clamp_to_edge,nearest"]];
    assert!(emit(&known.concat()).len() < emit(&open).len() / 2);
}

#[test]
fn compile_names_mistakes() {
    let home = sources("errors");
    assert!(refusal(&home, &["compile", "cl/a.cl"]).contains("'FACTOR'"));
    fs::write(home.join("b.cl"), "\nkernel void f() { g(); }").unwrap();
    assert!(refusal(&home, &["compile", "b.cl"]).starts_with("b.cl:2:19: error:"));
    for (rest, message) in [
        (&["--kernel", "x"][..], "lookup, column, sample"),
        (&["--arg", "strid=1"], "'strid'"),
        (&["--arg", "stride=4294967296"], "no value for 'int stride'"),
        (&["--local-size", "0"], "positive"),
        (&["--local-size", "128x64"], "at most 4096"),
        (&["--global-size", "100"], "does not divide"),
        (&["--backend"], "needs a value"),
        (&["-cl-nonsense"], "unknown option"),
    ] {
        let error = refusal(&home, &[&["compile", "cl/a.cl", "-DFACTOR=1"], rest].concat());
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_checked_run_fails_if_anything_was_reported() {
    let home = folder("check");
    let run = |script| lanecl(&home, &["run", "--check", "sh", "-c", script]);
    let clean = run("echo $LANECL_CHECK");
    assert_eq!((clean.status.code(), text(&clean.stdout)), (Some(0), "1\n"));
    let faulty = run(r#"(echo a report >> "$LANECL_CHECK_FILE") 2> /dev/null"#);
    assert_eq!((faulty.status.code(), text(&faulty.stderr)), (Some(1), "a report\n"));
    assert_eq!(run("exit 7").status.code(), Some(7));
    assert_eq!(run("kill -9 $$").status.code(), Some(137));
}

use crate::support::run;
use std::process::Command;

const CHILD: &str = "LANECL_TEST_PRINTF_CHILD";

/// The kernel runs in a child process, whose standard output is the thing tested.
#[test]
fn every_call_prints_whole() {
    const COUNT: usize = 3000;
    if std::env::var_os(CHILD).is_some() {
        let source = r#"kernel void k(global int *status) {
            size_t i = get_global_id(0);
            status[i] = printf("\n<%d %s %5.1f %v3hhu %v2hg %c%%>\n", i, i % 2 ? "odd" : "even",
                i / 2.0f, (uchar3)(i, 1, 2), (half2)(0.5h, HALF_MAX), 'x');
            if (i == 0) status[0] = printf("\n<%s>\n", 7);
        }"#;
        let status = run(source, "", &[1; COUNT], COUNT);
        assert!(status[0] == -1 && status[1..] == [0; COUNT - 1]);
        return;
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "builtins::printf::every_call_prints_whole"])
        .env(CHILD, "1")
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}");
    let mut actual: Vec<_> = text.lines().filter(|line| line.starts_with('<')).collect();
    let line = |i: usize| {
        format!(
            "<{i} {} {:5.1} {},1,2 0.5,65504 x%>",
            ["even", "odd"][i % 2],
            i as f64 / 2.0,
            i % 256
        )
    };
    let mut expected: Vec<_> = (0..COUNT).map(line).chain(["<%s>".into()]).collect();
    actual.sort_unstable();
    expected.sort_unstable();
    assert_eq!(actual, expected);
}

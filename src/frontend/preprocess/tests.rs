use super::*;
use crate::base::pool;
use crate::frontend::options::Stage;
use crate::frontend::token::Pragma;

fn run(source: &[u8], options: &str, headers: &[Header]) -> (Tokens, String) {
    let options = Options::parse(options, Stage::Build).unwrap();
    let mut diagnostics = Diagnostics::new(&options);
    let tokens =
        pool::isolated(|| preprocess(source, headers, &options, &mut diagnostics)).unwrap();
    assert!(tokens.is_well_formed() || diagnostics.has_errors());
    (tokens, diagnostics.into_log())
}

fn spelled((tokens, log): (Tokens, String)) -> String {
    assert_eq!(log, "");
    tokens
        .tokens
        .iter()
        .map(|&token| tokens.text(token))
        .collect::<Vec<_>>()
        .join(" ")
        .trim()
        .into()
}

#[track_caller]
fn check(source: &str, expected: &str) {
    assert_eq!(spelled(run(source.as_bytes(), "", &[])), expected);
}

#[track_caller]
fn check_error(source: &str, expected: &str) {
    let log = run(source.as_bytes(), "", &[]).1;
    assert!(log.contains("error") && log.contains(expected), "{log}");
}

#[test]
fn tokens_take_the_longest_match() {
    check("a+++b>>=1.e+3f..x<:$y:>", "a ++ + b >>= 1.e+3f..x [ $y ]");
    check("'\\'' \"//\" /* \" */ x // y", "'\\'' \"//\" x");
    check("ab\\\ncd +\\  \r\n= ??< // e \\\n f", "abcd += {");
}

#[test]
fn text_is_taken_as_people_save_it() {
    let source =
        b"\xef\xbb\xbf#define A \\\r\n 1 // gr\xf6\xdfe\r\nA\xc2\xa0\"\xb5\"\r#undef A\rA\0";
    assert_eq!(spelled(run(source, "", &[])), "1 \"\\265\" A");
}

#[test]
fn a_macro_never_expands_within_itself() {
    check("#define a a b\n#define b a\na b", "a a a b");
    check("#define id(x) x\n#define n id(n) + 1\nid(id(n))", "n + 1");
    check("#define f(x) x g\n#define g(x) f(x)\nf(1)(2)(3)", "1 2 g ( 3 )");
    check("#define f(x) [x]\n#define open f(\nf + f\n(1) open 2)", "f + [ 1 ] [ 2 ]");
}

#[test]
fn pasting_skips_empty_arguments() {
    check(
        "#define j(a,b,c) < a##b##c >\nj(1,,3) j(,,) j(,x y,z) j(+,=,)",
        "< 13 > < > < x yz > < += >",
    );
    check("#define N 1\n#define NN 2\n#define j(a) a##a a\nj(N)", "2 1");
    check_error("#define j(a,b) a##b\nj(+,x)", "not one token");
}

#[test]
fn stringifying_keeps_spaces_only_where_they_were() {
    let macros = "#define S(x) #x\n#define X(x) S(x)\n#define DIR /a/b\n#define E\n";
    check(
        &format!("{macros}X(DIR/c.h) S( a  \"\\n\"\nb ) X(1 E+E DIR)"),
        r#""/a/b/c.h" "a \"\\n\" b" "1 + /a/b""#,
    );
}

#[test]
fn variadic_macros_take_the_rest() {
    check("#define p(f, ...) g(f, ## __VA_ARGS__)\np(1) p(1, 2, 3)", "g ( 1 ) g ( 1 , 2 , 3 )");
    check("#define p(rest...) <rest>\np() p((a, b), c)", "< > < ( a , b ) , c >");
    check("#define p(a, ...) a __VA_OPT__(+ (__VA_ARGS__))\np(1) p(1, 2)", "1 1 + ( 2 )");
    check_error("#define f(a, b)\nf(1)", "takes 2 arguments, not 1");
}

#[test]
fn conditions_follow_c() {
    let truths = [
        "-1 < 0 && -1 > 0u && (0 ? 1u : -1) > 0",
        "1 || 1 / 0",
        "2 + 3 * 4 == 14 && 7 - 2 - 1 == 4 && -8 >> 1 == -4",
        "'a' == 97 && '\\n' == 012 && '\\xff' < 0",
        "defined cl_khr_fp64 && !defined(cl_khr_none) && !unknown",
        "INT_MIN < 0 && __OPENCL_C_VERSION__ == CL_VERSION_1_2",
        "__has_attribute(packed) && !__has_include(<no/such.h>)",
    ];
    for truth in truths {
        check(&format!("#if {truth}\nyes\n#else\nno\n#endif"), "yes");
    }
    check_error("#if 1 % 0\n#endif", "division by zero");
    check_error("#if 1 +\n#endif", "expected a value");
}

#[test]
fn skipped_branches_may_hold_anything() {
    check(
        "#if 0\nisn't @\n#if (\n#else\n#error\n#endif\n/*\n#else*/\n#elif 1\na\n#elif 1/0\n#endif b",
        "a",
    );
    check("#define f(x) x\nf(1\n#ifdef f\n+ 2\n#else\n, 3\n#endif\n)", "1 + 2");
    check_error("#ifdef A\n", "no #endif");
    check_error("#if 1\n#else\n#else\n#endif", "#else after #else");
}

#[test]
fn options_define_macros_in_order() {
    let options = "-D S(x)=#x -DP=f(a,1);g(); -DONE -DGONE -U GONE -cl-std=CL3.0";
    let source = b"S(a) P ONE GONE __opencl_c_fp64 M_PI_F";
    assert_eq!(
        spelled(run(source, options, &[])),
        "\"a\" f ( a , 1 ) ; g ( ) ; 1 GONE 1 3.141592653589793f"
    );
}

#[test]
fn headers_are_found_beside_their_includer() {
    let headers = [
        Header { name: "lib/a.h", text: b"#pragma once\n#include \"b.h\"\n__FILE__" },
        Header { name: "lib/b.h", text: b"b" },
    ];
    let source = b"#define A <lib/a.h>\n#include A\n#include \"./lib/../lib/a.h\"\nend";
    assert_eq!(spelled(run(source, "", &headers)), "b \"lib/a.h\" end");
    check_error("#include <absent.h>", "'absent.h' not found");
}

#[test]
fn pragmas_become_tokens() {
    let source = "#define N 2\n#pragma pack(push, N)\n#pragma pack(pop)\n#pragma other\n#pragma\n\
                  #pragma unroll N * 2\n_Pragma(\"OPENCL FP_CONTRACT OFF\")";
    let kinds: Vec<_> =
        run(source.as_bytes(), "", &[]).0.tokens.iter().map(|token| token.kind).collect();
    let expected = [Pragma::Pack(2), Pragma::Pack(0), Pragma::Unroll(4), Pragma::Contract(false)];
    assert_eq!(kinds[..4], expected.map(Kind::Pragma));
}

#[test]
fn messages_show_the_line_and_a_caret() {
    let log = run(b"a \\\n/*\n*/ b\n#line 40 \"x.cl\"\n\n\tc @\r\n", "", &[]).1;
    assert_eq!(log, "x.cl:41:4: error: stray '@' in the program\n   c @\n     ^\n");
    check("a \\\n__LINE__\n#define L __LINE__\nL", "a 2 4");
}

#[test]
fn warnings_obey_the_options() {
    let log = |options| run(b"#pragma OPENCL EXTENSION cl_none : enable", options, &[]).1;
    assert!(log("").contains("warning: the device has no extension 'cl_none'"));
    assert!(log("-Werror").contains("error: "));
    assert_eq!(log("-w"), "");
}

#[test]
fn runaway_input_meets_a_limit() {
    let deep = |open: &str| format!("{}1{}", open.repeat(2000), ")".repeat(2000));
    check_error(&format!("#define f(x) x\n{}", deep("f(")), "limit of 1000");
    check_error(&format!("#if {}\n#endif", deep("(")), "limit of 1000");
    let doubling =
        format!("#define j(a) a##a\n#define d(a) j(a)\n{}x{}", "d(".repeat(40), ")".repeat(40));
    check_error(&doubling, "macros expand to more than the limit");
    let header = Header { name: "a.h", text: b"#include \"a.h\"" };
    assert!(run(header.text, "", &[header]).1.contains("limit of 200"));
}

#[test]
fn random_directives_never_panic() {
    let words = [
        "\n#define ",
        "\n#if ",
        "\n#else",
        "\n#endif",
        "\n#line ",
        "\n#pragma ",
        "\n#include ",
        "\n",
        "f(",
        "f",
        "x",
        "(x,...)",
        "(x)",
        "(",
        ")",
        ",",
        "#",
        "##",
        " ",
        "1",
        "\"s\"",
        "'",
        "\\",
        "defined ",
        "__VA_ARGS__",
        "__VA_OPT__(",
        "_Pragma(",
        "pack",
        "unroll ",
        "/*",
        "é",
        "__FILE__",
        "\n#define f(x,...) ",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let source: String =
            (0..random.usize(..16)).map(|_| words[random.usize(..words.len())]).collect();
        run(source.as_bytes(), "", &[]);
    }
}

#[test]
fn tokens_survive_serialising() {
    let tokens = run(b"int a = 1;", "", &[]).0;
    let loaded: Tokens = postcard::from_bytes(&postcard::to_stdvec(&tokens).unwrap()).unwrap();
    assert_eq!(loaded.tokens, tokens.tokens);
    assert_eq!(spelled((loaded, String::new())), "int a = 1 ;");
}

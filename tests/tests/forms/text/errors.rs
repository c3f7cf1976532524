//! Bad text gets an error that names its place and cause.

use ir_core::Module;
use ir_tests::fixtures;

/// Each text has `|` where its fault is.
const FAULTS: &[(&str, &str)] = &[
    ("|oops", "expected a definition"),
    ("@g = global i8 0 |/* open", "no closing `*/`"),
    ("@g = global|\u{A0}i8 0", "found a no-break space"),
    ("|@é = global i8 0", "needs a name or a number"),
    ("source_filename = |\"open", "no closing `\"`"),
    ("@g = global |i0 0", "1 to 8388608 bits"),
    ("@g = global |ptr* null", "write `ptr`"),
    ("@g = global [1 x |void] undef", "cannot hold this type"),
    ("@g = global |<0 x i8> undef", "a vector has one or more"),
    ("@g = global ptr addrspace(|\"far\") null", "no address space that the data layout names"),
    ("@g = global |%t undef", "`%t` is never defined"),
    ("%t = type {} |%t = type opaque", "`%t` is defined twice"),
    ("@g = global %t undef |%t = type i8", "only a struct may be"),
    ("@g = global i8 |1.5", "expected an integer"),
    ("@g = global i8 |null", "expected a value of type `i8`"),
    ("@g = global i8 |true", "expected a value of type `i8`"),
    ("@g = global i8 |%x", "expected a constant of type `i8`"),
    ("@g = global float |1", "such as `1.0`"),
    ("@g = global float |0x3FB999999999999A", "not exactly a value of type `float`"),
    ("@g = global float |0x7FF0000000000001", "not exactly a value of type `float`"),
    ("@g = global fp128 |0x3FF0000000000000", "a literal of type `double`, not `fp128`"),
    ("@g = global half |0xH12345", "the 16 bits of a `half`"),
    ("@g = global [2 x i8] |c\"abc\"", "has 3 members, and its type 2"),
    ("@g = global [2 x i8] |[i8 1]", "has 1 members, and its type 2"),
    ("@g = global [1 x i8] [|i16 1]", "must have type `i8`"),
    ("@g = global { i8 } |<{ i8 1 }>", "expected a value of type `{ i8 }`"),
    ("@g = global i8 |ptrtoint (ptr @g to i16)", "has type `i16`, but here it must have type `i8`"),
    ("@g = global i8 |load (i8, ptr @g)", "expected a value of type `i8`"),
    ("@g = global i64 |@g", "`@g` has type `ptr`"),
    ("@g = global ptr |@h", "`@h` is never defined"),
    ("@g = global ptr |@llvm.trap", "`@llvm.trap` is never defined"),
    ("@g = global ptr addrspace(1) @h |@h = global i8 0", "used above with type `ptr addrspace(1)`"),
    ("@g = global i8 0 declare void |@g()", "`@g` is defined twice"),
    ("@g = global i8 0, align |3", "is no alignment"),
    ("@g = global i8 0, comdat(|$c)", "`$c` is never defined"),
    ("@g = global ptr blockaddress(@g, |%b)", "is not a defined function"),
    ("@g = global ptr blockaddress(@f, |%b) define void @f() { ret void }", "`%b` is never defined"),
    ("define void @f() { ret void } @g = global ptr blockaddress(@f, |%0)", "must have a name"),
    ("declare void @f(i8, |void)", "a parameter cannot have this type"),
    ("declare void @f(...|, i8)", "`)` after `...`"),
    ("declare void @f() memory(|heap: read)", "expected `none` or `read`"),
    ("attributes #0 = { |fast }", "expected an attribute or `}`"),
    ("define void @f(i8 %x, i8 |%x) { ret void }", "`%x` is defined twice"),
    ("define i8 @f(i8* %p) { %v = load i8* |%p }", "old syntax of LLVM 3.6"),
    ("@g = global i8* getelementptr ([2 x i8]* |@g, i32 0, i32 0)", "old syntax of LLVM 3.6"),
    ("define void @f() { |}", "must end with a terminator"),
    ("define void @f() { call void @f() |cold: ret void }", "must end with a terminator"),
    ("define void @f() { call void @f() |\"a b\": ret void }", "must end with a terminator"),
    ("define void @f() { ret void|", "found the end of the text"),
    ("define void @f() { |gpu.sync }", "`Module::parse_with`"),
    ("define void @f() { |%x = fence seq_cst }", "has no result"),
    ("define void @f() { |%0 = freeze i8 0 }", "the next free number is 1"),
    ("define void @f() { ret i8 |%4294967296 }", "too large a number"),
    ("define void @f() { br label |%gone }", "`%gone` is never defined"),
    ("define void @f(i8 %x) { br label |%x }", "has type `i8`, but here it must have type `label`"),
    ("define void @f() { freeze i8 %x |%x = freeze i1 0 }", "used above with type `i8`"),
    ("define void @f() { a: br label %a |a: ret void }", "is defined twice"),
    ("define void @f() { |extractvalue {} undef, 0 }", "name no member"),
    ("define void @f() { icmp |lt i8 0, 0 }", "expected `eq` or `ne`"),
    ("define void @f() { ret void, |align 4 }", "expected metadata"),
    ("!n = !{|!5}", "`!5` is never defined"),
    ("!0 = !{} |!0 = !{}", "`!0` is defined twice"),
    ("!0 = |!DIWhat()", "expected a metadata node"),
    ("!0 = !DIFile(|colour: 1)", "the name of a field"),
    ("!0 = !DILocation(line: 1, |line: 2)", "is given twice"),
    ("!0 = !DIFile(filename: |!\"a\")", "a string in double quotes"),
];

#[test]
fn each_fault_is_named_at_its_place() {
    for (marked, cause) in FAULTS {
        let error = Module::parse(format!("\r\n{}", marked.replace('|', ""))).expect_err(marked);
        assert!(error.message().contains(cause), "{marked}\n{error}");
        assert_eq!((error.line(), error.column()), (2, marked.find('|').unwrap() + 1), "{marked}\n{error}");
    }
}

#[test]
fn an_error_shows_its_file_and_a_caret() {
    let error = Module::parse("; first\n\t@g = global i8 \x1B[1m\r\n").unwrap_err().in_file("a.ll");
    let expected = "a.ll:2:17: expected a value of type `i8`, found a terminal's colour code\n   @g = global i8 ?[1m\n                  ^";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn the_excerpt_of_a_long_line_is_short() {
    let (blanks, word) = (" ".repeat(1 << 20), "x".repeat(1 << 20));
    let shown = Module::parse(format!("{blanks}{word}")).unwrap_err().to_string();
    let [message, excerpt, caret] = shown.lines().collect::<Vec<_>>()[..] else { panic!("{shown:.1000}") };
    assert!(message.starts_with("1:1048577: ") && shown.len() < 600);
    assert_eq!(excerpt.find('x'), caret.find('^'));
}

#[test]
fn a_file_of_another_kind_is_recognised() {
    let files: [(&[u8], &str); 7] = [
        (b"BC\xC0\xDE\x35\x14", "llvm-dis"),
        (b"\x7FELF\x02", "machine code"),
        (b"\xFF\xFE;\0", "UTF-16"),
        (b"/* a.c */\n#include <stdio.h>\n", "clang -S -emit-llvm"),
        (b"long twice(long x) {\n  return 2 * x;\n}\n", "clang -S -emit-llvm"),
        (b"// a.rs\nfn main() {}\n", "rustc --emit=llvm-ir"),
        (b"\t.text\n\t.globl f\n", "-emit-llvm"),
    ];
    for (file, advice) in files {
        let error = Module::parse(file).unwrap_err();
        assert!(error.message().contains(advice), "{error}");
    }
}

#[test]
fn text_that_is_cut_short_or_lacks_a_byte_is_refused_or_stable() {
    for (name, text) in [fixtures("typed"), fixtures("old")].concat() {
        let text = text.as_bytes();
        for at in 0..text.len() {
            for damaged in [text[..at].to_vec(), [&text[..at], &text[at + 1..]].concat()] {
                match Module::parse(&damaged) {
                    Ok(module) => {
                        assert_eq!(super::reprint(module.to_string()), module.to_string(), "{name}, byte {at}")
                    }
                    Err(error) => assert!(error.to_string().ends_with('^'), "{name}, byte {at}"),
                }
            }
        }
    }
}

//! Folding follows the byte order of the data layout, or else of the triple.

use ir_core::passes::simplify;
use ir_tests::checked::{assert_holds, named, read};

fn source(target: &str) -> String {
    format!(
        "{target}
        define i64 @joined() {{ %x = bitcast <2 x i32> <i32 1, i32 0> to i64  ret i64 %x }}
        define <2 x i8> @split() {{ %x = bitcast i16 258 to <2 x i8>  ret <2 x i8> %x }}
        define i32 @same() {{ %x = bitcast float 1.0 to i32  ret i32 %x }}"
    )
}

fn simplified(target: &str) -> String {
    let mut module = read(&source(target));
    for name in ["joined", "split", "same"] {
        simplify(&mut module.edit(named(&module, name)));
    }
    module.to_string()
}

#[test]
fn a_bitcast_is_folded_as_opt_folds_it() {
    let little = ["ret i64 1\n", "<i8 2, i8 1>"];
    let big = ["ret i64 4294967296\n", "<i8 1, i8 2>"];
    for (target, wanted) in [
        ("", little),
        (r#"target triple = "powerpc64le-unknown-linux-gnu""#, little),
        (r#"target triple = "powerpc64-unknown-linux-gnu""#, big),
        (r#"target triple = "s390x-ibm-linux""#, big),
        (r#"target triple = "armebv7-none-eabi""#, big),
        (r#"target triple = "mips-unknown-linux-gnu"  target datalayout = """#, big),
        (r#"target triple = "mips-unknown-linux-gnu"  target datalayout = "i64:64""#, little),
        (r#"target datalayout = "E""#, big),
    ] {
        assert_holds(&simplified(target), &wanted);
        if cfg!(feature = "llvm") {
            assert_holds(&ir_tests::llvm::tool("opt-22", &["-S", "-passes=instsimplify"], &source(target)), &wanted);
        }
    }
}

#[test]
fn with_an_unknown_triple_only_what_needs_no_byte_order_is_folded() {
    let text = simplified(r#"target triple = "future-unknown-linux""#);
    assert_holds(&text, &["bitcast <2 x i32>", "bitcast i16 258", "ret i32 1065353216"]);
}

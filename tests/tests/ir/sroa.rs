//! Splitting stack slots: large inputs, and that debug info changes no code. The file tests have the single rules.

use ir_core::passes::{Scalarized, promote_allocas, scalar_replace_aggregates};
use ir_core::prelude::*;
use ir_tests::checked::{assert_holds, assert_lacks, read};
use ir_tests::filetests::FileTest;

/// Far past every bound on rounds, and on the pieces of one access.
const MANY: usize = 3000;

fn repeated(range: std::ops::Range<usize>, line: impl Fn(usize) -> String) -> String {
    range.map(|index| line(index) + "\n").collect()
}

fn function(body: &str) -> Module {
    Module::parse(format!("declare void @use(i32)\ndefine i32 @f(i32 %x, ptr %p) {{\n{body}\n}}")).unwrap()
}

fn split(body: &str) -> (Scalarized, String) {
    let mut module = function(body);
    let done = scalar_replace_aggregates(&mut module.edit(module.definitions()[0]));
    ir_core::verify(&module).unwrap_or_else(|errors| panic!("{errors}"));
    (done, module.to_string())
}

fn copy(target: &str, source: &str, size: usize) -> String {
    format!("call void @llvm.memcpy.p0.p0.i64(ptr {target}, ptr {source}, i64 {size}, i1 false)")
}

/// Stores `%x` in each of the first fields of `%s0`.
fn store_fields(count: usize) -> String {
    repeated(0..count, |it| format!("%f{it} = getelementptr i32, ptr %s0, i64 {it}\nstore i32 %x, ptr %f{it}"))
}

fn copy_along(slots: usize, size: usize) -> String {
    repeated(1..slots, |it| copy(&format!("%s{it}"), &format!("%s{}", it - 1), size))
}

#[test]
fn a_slot_with_many_fields_is_split() {
    let fill = format!("call void @llvm.memset.p0.i64(ptr %s0, i8 0, i64 {}, i1 false)", 4 * MANY);
    let fields = store_fields(MANY);
    let (done, text) =
        split(&format!("%s0 = alloca [{MANY} x i32]\n{fill}\n{fields}%r = load i32, ptr %f7\nret i32 %r"));
    assert_eq!((done.split, done.promoted), (1, MANY));
    assert_holds(&text, &["{\n  ret i32 %x\n}"]);
}

#[test]
fn cuts_travel_along_a_chain_of_copies_against_the_order_of_the_slots() {
    let slots = repeated(0..MANY, |it| format!("%s{} = alloca [2 x i32]", MANY - 1 - it));
    let (fields, copies) = (store_fields(2), copy_along(MANY, 8));
    let (done, text) = split(&format!("{slots}{fields}{copies}%r = load i32, ptr %s{}\nret i32 %r", MANY - 1));
    assert_eq!((done.split, done.promoted), (MANY, 2 * MANY));
    assert_holds(&text, &["{\n  ret i32 %x\n}"]);
}

#[test]
fn many_fields_are_not_copied_one_by_one_along_a_chain() {
    const COUNT: usize = 2000;
    let slots = repeated(0..COUNT, |it| format!("%s{it} = alloca [{COUNT} x i32]"));
    let (fields, copies) = (store_fields(COUNT), copy_along(COUNT, 4 * COUNT));
    let (_, text) =
        split(&format!("{slots}{fields}{copies}{}\nret i32 0", copy("%p", &format!("%s{}", COUNT - 1), 4 * COUNT)));
    assert!(text.lines().count() < 8 * COUNT);
}

/// Each slot has the address of the one before, and the code follows them from the last to the first.
fn chain_of_addresses(ty: &str) -> String {
    let slots = repeated(1..MANY, |it| format!("%s{it} = alloca {ty}\nstore ptr %s{}, ptr %s{it}", it - 1));
    let loads = repeated(1..MANY, |it| format!("%p{it} = load ptr, ptr %p{}", it - 1));
    let last = MANY - 1;
    format!(
        "%s0 = alloca i32\nstore i32 %x, ptr %s0\n{slots}%p0 = getelementptr i8, ptr %s{last}, i64 0\n{loads}\
         %r = load i32, ptr %p{last}\nret i32 %r"
    )
}

#[test]
fn a_chain_of_addresses_is_followed_to_its_end() {
    let (done, text) = split(&chain_of_addresses("{ ptr, i32 }"));
    assert_eq!((done.split, done.promoted), (MANY - 1, MANY));
    assert_holds(&text, &["{\n  ret i32 %x\n}"]);
}

#[test]
fn mem2reg_follows_a_chain_of_addresses_too() {
    let mut module = function(&chain_of_addresses("ptr"));
    assert_eq!(promote_allocas(&mut module.edit(module.definitions()[0])), MANY);
    assert_holds(&module.to_string(), &["{\n  ret i32 %x\n}"]);
}

#[test]
fn a_slot_that_is_moved_over_itself_is_given_up() {
    let (done, text) = split(
        "%s = alloca [1000000 x i8]
         %next = getelementptr i8, ptr %s, i64 1
         store i32 %x, ptr %s
         call void @llvm.memmove.p0.p0.i64(ptr %next, ptr %s, i64 999999, i1 false)
         %r = load i32, ptr %s
         ret i32 %r",
    );
    assert_eq!(done, Scalarized::default());
    assert_lacks(&text, &["%s.0"]);
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "rt.keep", effects(reads, writes))]
struct Keep(Value);

#[test]
fn a_users_instruction_keeps_only_the_slot_whose_address_it_has() {
    let mut set = InstSet::new();
    set.add_all([Opcode::of::<Keep>()]).unwrap();
    let text = "define void @f(i64 %x) {
      %kept = alloca i64
      %split = alloca i64
      store i64 %x, ptr %kept
      store i64 %x, ptr %split
      %half = load i32, ptr %split
      rt.keep ptr %kept
      rt.keep i32 %half
      ret void
    }";
    let mut module = Module::parse_with(text, &set).unwrap();
    scalar_replace_aggregates(&mut module.edit(module.definitions()[0]));
    assert_holds(&module.to_string(), &["store i64 %x, ptr %kept", "%1 = trunc i64 %x to i32", "rt.keep i32 %1"]);
    assert_lacks(&module.to_string(), &["%split"]);
}

#[test]
fn debug_info_changes_no_code() {
    let tests: Vec<_> = FileTest::all().into_iter().filter(|test| test.name.contains("sroa/debug")).collect();
    assert!(!tests.is_empty());
    for test in tests {
        let [with, without] = [false, true].map(|is_stripped_first| {
            let mut module = read(&test.source());
            assert!(!is_stripped_first || module.clear_debug_info());
            for id in module.definitions() {
                scalar_replace_aggregates(&mut module.edit(id));
            }
            module.clear_debug_info();
            module.to_string()
        });
        assert_eq!(with, without, "{}", test.name);
    }
}

//! Value numbering, and the pass that merges equal computations.

use ir_core::analysis::ValueKey;
use ir_core::passes::eliminate_common_subexpressions;
use ir_core::prelude::*;
use ir_tests::graphs::seeded;
use ir_tests::random_module::any_module;
use proptest::prelude::*;

const DECLARATIONS: &str = "
declare i32 @pure(i32) memory(none) nounwind willreturn
declare ptr @pointer(i32) memory(none) nounwind willreturn
declare i32 @reads(i32) memory(read) nounwind willreturn
declare i32 @may_throw(i32) memory(none) willreturn
declare i32 @together(i32) memory(none) nounwind willreturn convergent
declare i32 @copies(ptr byval(i32)) memory(none) nounwind willreturn
declare token @llvm.make.token() memory(none) nounwind willreturn
declare i32 @__CxxFrameHandler3(...)
!0 = !{i32 0, i32 10}
!1 = !{i32 0, i32 20}
!2 = !{float 2.5}
";

/// The function's text after the pass, and how many instructions went.
fn merged(attributes: &str, body: &str) -> (String, usize) {
    let text =
        format!("define i32 @f(i32 %x, i32 %y, float %r, ptr %p, i1 %c) {attributes} {{\n{body}\n}}{DECLARATIONS}");
    let mut module = Module::parse(text).unwrap();
    let id = module.definitions()[0];
    let erased = eliminate_common_subexpressions(&mut module.edit(id));
    ir_core::verify(&module).unwrap();
    (module.function(id).to_string(), erased)
}

fn merged_pair(first: &str, second: &str) -> (String, usize) {
    merged("", &format!("%a = {first}\n%b = {second}\nret i32 0"))
}

#[test]
fn what_stays_promises_only_what_both_did() {
    for (first, second, kept) in [
        ("add nuw nsw i32 %x, %y", "add nsw i32 %y, %x", "add nsw i32 %x, %y"),
        ("mul i32 %x, 3", "mul nsw i32 3, %x", "mul i32 %x, 3"),
        ("or disjoint i32 %x, %y", "or i32 %x, %y", "or i32 %x, %y"),
        ("udiv exact i32 %x, %y", "udiv i32 %x, %y", "udiv i32 %x, %y"),
        ("zext nneg i32 %x to i64", "zext i32 %x to i64", "zext i32 %x to i64"),
        ("trunc nuw i32 %x to i8", "trunc nsw i32 %x to i8", "trunc i32 %x to i8"),
        ("icmp samesign ult i32 %x, %y", "icmp ult i32 %x, %y", "icmp ult i32 %x, %y"),
        ("fadd fast float %r, %r", "fadd nnan nsz float %r, %r", "fadd nnan nsz float %r, %r"),
        (
            "getelementptr inbounds i8, ptr %p, i32 %x",
            "getelementptr nusw nuw i8, ptr %p, i32 %x",
            "getelementptr nusw i8, ptr %p, i32 %x",
        ),
        ("fdiv float %r, %r, !fpmath !2", "fdiv float %r, %r", "fdiv float %r, %r"),
        ("call i32 @pure(i32 %x), !range !0", "call i32 @pure(i32 %x), !range !1", "call i32 @pure(i32 %x)"),
        ("call i32 @pure(i32 %x), !range !0", "call i32 @pure(i32 %x), !range !0", "call i32 @pure(i32 %x), !range !0"),
        ("freeze i32 %x", "freeze i32 %x", "freeze i32 %x"),
    ] {
        let (text, erased) = merged_pair(first, second);
        assert!(erased == 1 && text.contains(&format!("%a = {kept}\n")), "{text}");
    }
}

#[test]
fn different_computations_stay() {
    for (first, second) in [
        ("sub i32 %x, %y", "sub i32 %y, %x"),
        ("add i32 %x, %y", "xor i32 %x, %y"),
        ("icmp ult i32 %x, %y", "icmp slt i32 %x, %y"),
        ("zext i32 %x to i64", "zext i32 %x to i128"),
        ("fmul float %r, 0.0", "fmul float %r, -0.0"),
        ("getelementptr i8, ptr %p, i32 %x", "getelementptr i16, ptr %p, i32 %x"),
        ("call range(i32 0, 10) i32 @pure(i32 %x)", "call i32 @pure(i32 %x)"),
        ("call i32 @pure(i32 range(i32 0, 10) %x)", "call i32 @pure(i32 %x)"),
        (
            "call ptr @pointer(i32 %x), !llvm.preserve.access.index !0",
            "call ptr @pointer(i32 %x), !llvm.preserve.access.index !1",
        ),
        ("call nonnull ptr @pointer(i32 %x)", "call ptr @pointer(i32 %x)"),
    ] {
        assert_eq!(merged_pair(first, second).1, 0, "{first}");
    }
}

#[test]
fn what_is_not_pure_stays() {
    for inst in [
        "alloca i32",
        "load i32, ptr %p",
        "call i32 @reads(i32 %x)",
        "call i32 @may_throw(i32 %x)",
        "call i32 @together(i32 %x)",
        "call i32 @copies(ptr byval(i32) %p)",
        "call i32 @pure(i32 %x) nomerge",
        "call i32 @pure(i32 %x) [ \"deopt\"(i32 %y) ]",
        "call noalias ptr @pointer(i32 %x)",
        "call token @llvm.make.token()",
        "call i32 asm sideeffect \"\", \"=r\"() memory(none) nounwind willreturn",
    ] {
        assert_eq!(merged_pair(inst, inst).1, 0, "{inst}");
    }
}

#[test]
fn only_a_dominating_instruction_stands_in() {
    let (text, erased) = merged(
        "",
        "entry:\n%a = add i32 %x, 1\nbr i1 %c, label %left, label %right
        join:\n%j = mul i32 %a, %y\nret i32 %j
        left:\n%l1 = add i32 %x, 1\n%l2 = mul i32 %l1, %y\n%l3 = mul i32 %y, %a\nstore i32 %l3, ptr %p\nbr label %join
        right:\n%r2 = mul i32 %a, %y\nbr label %join
        dead:\n%d = add i32 %d, %l1\n%e = add i32 %d, %l1\nbr label %join",
    );
    assert_eq!(erased, 2, "{text}");
    assert!(
        ["%j = mul", "%r2 = mul", "store i32 %l2", "%e = add i32 %d, %a"].iter().all(|line| text.contains(line)),
        "{text}"
    );
}

#[test]
fn a_coroutine_keeps_its_calls_until_it_is_split() {
    let body =
        "%a = call i32 @pure(i32 0)\n%b = call i32 @pure(i32 0)\n%s = add i32 %x, 1\n%t = add i32 %x, 1\nret i32 %t";
    assert_eq!((merged("", body).1, merged("presplitcoroutine", body).1), (2, 1));
}

#[test]
fn a_musttail_call_stays_before_its_return() {
    let call = "call i32 @f(i32 %x, i32 %y, float %r, ptr %p, i1 %c)";
    assert_eq!(
        merged("memory(none) nounwind willreturn", &format!("%a = {call}\n%b = musttail {call}\nret i32 %b")).1,
        0
    );
}

#[test]
fn calls_merge_only_within_one_funclet() {
    let call = "call i32 @pure(i32 %x) memory(none)";
    let body = format!(
        "%outer = {call}\n%i = invoke i32 @may_throw(i32 %x) to label %done unwind label %cleanup
        cleanup:\n%pad = cleanuppad within none []
        %a = {call} [ \"funclet\"(token %pad) ]\n%b = {call} [ \"funclet\"(token %pad) ]\ncleanupret from %pad unwind to caller
        done:\nret i32 %i"
    );
    let (text, erased) = merged("personality ptr @__CxxFrameHandler3", &body);
    assert!(erased == 1 && text.contains("%a = call"), "{text}");
}

#[derive(Clone, Operands, OpCode, RemapClone)]
#[inst(name = "test.average", class = binary, commutative, pure)]
struct Average {
    #[inst(flags)]
    exact: bool,
    rounds_up: bool,
    lhs: Value,
    rhs: Value,
}

#[test]
fn a_users_instruction_is_numbered_by_its_annotation() {
    let mut module = Module::parse("define void @f(i32 %x, i32 %y) {\n  ret void\n}").unwrap();
    let mut function = module.edit(module.definitions()[0]);
    let [x, y] = [0, 1].map(|index| Value::from(function.params()[index]));
    let end = Position::before(function.terminator(function.entry()).unwrap());
    let [first, swapped, other] = [(true, false, x, y), (false, false, y, x), (true, true, x, y)]
        .map(|(exact, rounds_up, lhs, rhs)| function.insert(end, Average { exact, rounds_up, lhs, rhs }));
    let key = |inst| ValueKey::of(function.view(), inst).unwrap();
    assert!(key(first) == key(swapped) && key(first) != key(other));

    assert_eq!(eliminate_common_subexpressions(&mut function), 1);
    assert!(!function.get::<Average>(first).unwrap().exact && function.get::<Average>(other).unwrap().exact);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn one_run_leaves_a_valid_module_with_nothing_to_merge(mut module in any_module()) {
        for id in module.definitions() {
            let mut function = module.edit(id);
            let reachable = ir_core::analysis::Cfg::new(&function);
            let is_pure = |&inst: &InstId| reachable.is_reachable(function.block_of(inst)) && ValueKey::of(function.view(), inst).is_some();
            let pure: Vec<InstId> = function.insts().filter(is_pure).collect();
            for &inst in &pure {
                let twin = function.inst(inst).clone();
                function.insert(Position::after(inst), twin);
            }
            prop_assert!(eliminate_common_subexpressions(&mut function) >= pure.len());
            prop_assert_eq!(eliminate_common_subexpressions(&mut function), 0);
        }
        ir_core::verify(&module).unwrap();
    }
}

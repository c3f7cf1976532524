//! Copying into a function that exists: the map, the hooks and the options.

use ir_clone::{CloneError, Cloner, Hooks, MetadataPolicy, Unmapped, ValueMap, clone_function};
use ir_core::prelude::*;
use ir_core::{MdId, MdKind};
use ir_tests::case_text;
use ir_tests::checked::*;

/// `@main` exits with 0 once `@g` is `@f` with its parameters swapped.
const SWAPPED: &str = "@base = global i32 100\n@other = global i32 100
    define i32 @f(i32 signext %a, i32 %b) nounwind {
    entry: %base = load i32, ptr @base\n %less = icmp slt i32 %a, %b\n br i1 %less, label %small, label %large
    small: ret i32 %base
    large: %difference = sub i32 %a, %b\n ret i32 %difference }
    declare i32 @g(i32, i32)
    define i32 @main() { %r = call i32 @g(i32 2, i32 signext 9)\n %status = sub i32 %r, 7\n ret i32 %status }";

fn swapping(module: &Module) -> ValueMap {
    let [f, g] = ["f", "g"].map(|name| module.function(named(module, name)));
    let mut map = ValueMap::new(f.id(), g.id());
    f.params().iter().zip(g.params().iter().rev()).for_each(|(&old, &new)| map.insert(old, new));
    map
}

#[test]
fn a_seeded_map_a_suffix_and_the_returns() {
    let mut module = read(SWAPPED);
    let mut map = swapping(&module);
    map.insert(module.find_global("base").unwrap(), module.find_global("other").unwrap());
    let code = Cloner::new().name_suffix(".in").clone_function_into(&mut module, &mut map).unwrap();
    checked(&module);

    let g = module.function(named(&module, "g"));
    assert_in_order(
        &g.to_string(),
        &[
            "@g(i32 %0, i32 signext %1) nounwind",
            "entry.in:",
            "load i32, ptr @other",
            "%difference.in = sub i32 %1, %0",
        ],
    );
    assert_eq!(code.returns, g.insts_of::<Ret>().map(|(id, _)| id).collect::<Vec<_>>());
    let f = module.function(named(&module, "f"));
    assert_eq!(f.blocks().map(|block| map.block(block).unwrap()).collect::<Vec<_>>(), code.blocks);
    assert!(f.insts().map(|inst| map.inst(inst).unwrap()).eq(g.insts()));
}

#[test]
fn what_is_not_mapped_is_refused_and_nothing_changes() {
    let mut module = read(SWAPPED);
    let (before, [f, g]) = (module.to_string(), ["f", "g"].map(|name| named(&module, name)));
    let a = Value::from(module.function(f).params()[0]);
    let mut attempt = |cloner: Cloner<'_>, mut map| { cloner }.clone_function_into(&mut module, &mut map).unwrap_err();

    assert_eq!(attempt(Cloner::new(), ValueMap::new(f, g)), CloneError::UnmappedValue(a));
    assert_eq!(attempt(Cloner::new().unmapped(Unmapped::Keep), ValueMap::new(f, g)), CloneError::KeepAcrossFunctions);
    let mut ill_typed = ValueMap::new(f, g);
    ill_typed.insert(a, f);
    assert_eq!(attempt(Cloner::new(), ill_typed), CloneError::BadBinding(a));
    assert_eq!(module.to_string(), before);
}

#[test]
fn within_one_function_values_may_be_kept_and_metadata_shared() {
    let mut module = read(&case_text("debug_assign_ids"));
    let f = named(&module, "f");
    let mut cloner = Cloner::new().unmapped(Unmapped::Keep).metadata(MetadataPolicy::Share);
    let code = cloner.clone_body_into(&mut module, &mut ValueMap::new(f, f)).unwrap();
    module.edit(f).move_block_after(code.blocks[0], None);
    let text = checked(&module);
    assert_eq!((text.matches("add i32 %x, 1").count(), text.matches("distinct !DIAssignID").count()), (2, 3));
}

struct Widen {
    supplied: Vec<Value>,
}

impl Hooks for Widen {
    fn remap_type(&mut self, _: &mut Module, ty: TypeId) -> Option<TypeId> {
        (ty == TypeId::I8).then_some(TypeId::I32)
    }

    fn materialize(&mut self, module: &mut Module, value: Value) -> Option<Value> {
        self.supplied.push(value);
        value.as_param().map(|_| module.const_int(TypeId::I32, 100))
    }
}

#[test]
fn hooks_remap_types_and_supply_values() {
    let mut module = read(
        "%pair = type { i8, i1 }
         define i8 @f(i8 %x) { %slot = alloca %pair\n store %pair { i8 -3, i1 true }, ptr %slot\n %y = load i8, ptr %slot
           %product = mul i8 %x, %y\n ret i8 %product }
         declare i32 @g()
         define i32 @main() { %r = call i32 @g()\n %wrong = icmp ne i32 %r, -300\n %status = zext i1 %wrong to i32\n ret i32 %status }",
    );
    let (mut hooks, [f, g]) = (Widen { supplied: Vec::new() }, ["f", "g"].map(|name| named(&module, name)));
    Cloner::new().hooks(&mut hooks).clone_function_into(&mut module, &mut ValueMap::new(f, g)).unwrap();
    assert_in_order(
        &checked(&module),
        &["= type { i8, i1 }", "= type { i32, i1 }", "{ i32 -3, i1 true }", "mul i32 100, %y"],
    );
    assert_eq!(hooks.supplied, [module.function(f).params()[0]]);
}

struct ShareAssignIds;

impl Hooks for ShareAssignIds {
    fn keeps_shared(&mut self, module: &Module, node: MdId) -> bool {
        module.node(node).kind() == MdKind::AssignId
    }
}

fn with_empty_twin(case: &str) -> (Module, ValueMap) {
    let mut module = read(&case_text(case));
    let f = named(&module, "f");
    module.add_function("g", module.global(f).value_type()).unwrap();
    let map = swapping(&module);
    (module, map)
}

#[test]
fn a_hook_keeps_chosen_metadata_shared() {
    let (mut module, mut map) = with_empty_twin("debug_assign_ids");
    Cloner::new().hooks(&mut ShareAssignIds).clone_function_into(&mut module, &mut map).unwrap();
    let text = module.to_string();
    assert_eq!(["distinct !DIAssignID", "!DISubprogram(name: \"f\""].map(|node| text.matches(node).count()), [3, 2]);
}

#[test]
fn the_parts_together_are_the_whole() {
    let ((mut whole, mut map), (mut parts, mut part_map)) =
        (with_empty_twin("debug_scopes"), with_empty_twin("debug_scopes"));
    Cloner::new().clone_function_into(&mut whole, &mut map).unwrap();
    let mut cloner = Cloner::new();
    cloner.clone_attributes_into(&mut parts, &mut part_map).unwrap();
    cloner.clone_metadata_into(&mut parts, &mut part_map).unwrap();
    cloner.clone_body_into(&mut parts, &mut part_map).unwrap();
    assert_eq!(checked(&parts), checked(&whole));
    assert_eq!(
        map.node(whole.function(map.source()).subprogram().unwrap()),
        whole.function(map.destination()).subprogram()
    );
}

#[test]
fn a_function_with_debug_info_takes_a_copy_as_inlined_code() {
    let mut module = read(&case_text("debug_scopes"));
    let [f, main] = ["f", "main"].map(|name| named(&module, name));
    let (subprogram, mut map) = (module.function(main).subprogram(), ValueMap::new(f, main));
    for param in module.function(f).params().to_vec() {
        map.insert(param, module.const_zero(TypeId::I32));
    }
    Cloner::new().clone_function_into(&mut module, &mut map).unwrap();
    assert_in_order(&checked(&module), &["inlinedAt"]);
    assert_eq!(module.function(main).subprogram(), subprogram);
}

#[test]
fn the_info_says_what_the_code_holds() {
    let mut module = read(
        "declare ptr @malloc(i64) declare void @llvm.assume(i1) declare i32 @main(i32)
         define i32 @f(i32 %n) { %a = alloca i8, i32 %n\n %p = call ptr @malloc(i64 1), !callsite !{i64 1}
           call void @llvm.assume(i1 true) [\"nonnull\"(ptr %a)]\n ret i32 0 }",
    );
    let [f, main] = ["f", "main"].map(|name| module.function(named(&module, name)));
    let mut map = ValueMap::new(f.id(), main.id());
    map.insert(f.params()[0], main.params()[0]);
    let code = Cloner::new().clone_function_into(&mut module, &mut map).unwrap();
    checked(&module);
    assert!(code.has_dynamic_allocas && code.has_memprof);
    assert_eq!((code.calls.len(), &code.bundle_calls[..]), (2, &code.calls[1..]));
}

#[test]
fn distinct_nodes_are_renewed_but_type_identities_are_not() {
    let mut module = read(
        "declare i1 @llvm.type.test(ptr, metadata)
         define void @f(ptr %p) !type !{i64 0, !0} { %t = call i1 @llvm.type.test(ptr %p, metadata !0)\n br label %spin
           spin: store i8 0, ptr %p, !llvm.access.group !1\n br label %spin, !llvm.loop !2 }
         !0 = distinct !{}\n!1 = distinct !{}\n!2 = distinct !{!2, !{!\"llvm.loop.parallel_accesses\", !1}}",
    );
    let f = named(&module, "f");
    let copy = clone_function(&mut module, f, "g").unwrap();
    let text = checked(&module);
    assert_eq!(["distinct !{}", "metadata !0)", "parallel_accesses"].map(|part| text.matches(part).count()), [3, 2, 2]);
    assert_eq!(module.global(copy.function).attachments(), module.global(f).attachments());
}

#[test]
fn what_cannot_have_a_second_copy_is_refused() {
    for (error, name, text) in [
        (CloneError::Declaration, "g", "declare void @f()"),
        (CloneError::ReservedName, "llvm.g", "define void @f() { ret void }"),
        (
            CloneError::FrameEscapes,
            "g",
            "declare void @llvm.localescape(...) define void @f() { call void (...) @llvm.localescape()\n ret void }",
        ),
        (
            CloneError::UsesComdatLocal,
            "g",
            "$f = comdat any @n = internal global i8 0, comdat($f) define linkonce_odr ptr @f() comdat { ret ptr getelementptr (i8, ptr @n, i8 1) }",
        ),
    ] {
        let mut module = read(text);
        let (before, f) = (module.to_string(), named(&module, "f"));
        assert_eq!((clone_function(&mut module, f, name).unwrap_err(), module.to_string()), (error, before));
    }
}

#[test]
fn a_kernels_lists_follow_its_parameters() {
    let mut module = read(
        r#"define void @f(i32 %a, i32 %b) !kernel_arg_name !{!"a", !"b"} { ret void }
           declare void @g(i32, i32)"#,
    );
    let mut map = swapping(&module);
    Cloner::new().clone_function_into(&mut module, &mut map).unwrap();
    assert_holds(&checked(&module), &[r#"!{!"a", !"b"}"#, r#"!{!"b", !"a"}"#]);
}

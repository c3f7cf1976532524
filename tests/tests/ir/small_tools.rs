//! Side tables, module flags, a function's processor and features, and what is trivially dead.

use ir_core::prelude::*;
use ir_core::{FlagBehavior, IdSet, SideTable};

#[test]
fn side_tables_count_and_order_their_keys() {
    let module = Module::parse("declare void @a()  declare void @b()  declare void @c()").unwrap();
    let [a, b, c] = ["a", "b", "c"].map(|name| module.find_function(name).unwrap());
    let mut table: SideTable<FunctionId, String> = [(c, "c".into()), (a, "a".into())].into_iter().collect();
    assert_eq!((table.insert(a, "first".into()), table.get(b), table.len()), (Some("a".into()), None, 2));
    table.get_or_insert_with(b, String::new).push('b');
    table[c].push('!');
    assert!(table.iter().map(|(id, text)| (id, text.as_str())).eq([(a, "first"), (b, "b"), (c, "c!")]));
    assert_eq!((table.remove(b), table.remove(b), table.len()), (Some("b".into()), None, 2));

    let mut set: IdSet<FunctionId> = [c].into_iter().collect();
    assert_eq!([set.insert(a), set.insert(c), set.remove(b), set.contains(a)], [true, false, false, true]);
    assert!(set.iter().eq([a, c]));
}

#[test]
fn a_flag_keeps_its_place_and_requirements_add_up() {
    let mut module = Module::parse(
        r#"!llvm.module.flags = !{!0, !1}  !0 = !{i32 8, !"PIC Level", i32 1}  !1 = !{i32 1, !"wchar_size", i32 4}"#,
    )
    .unwrap();
    module.set_module_flag(FlagBehavior::Max, "PIC Level", 2);
    for flag in [0, 1, 1] {
        let node = module.node(module.named_metadata("llvm.module.flags")[flag]);
        let pair = [1, 2].map(|index| node.operand(index).unwrap());
        let pair = module.intern_tuple(pair);
        module.set_module_flag(FlagBehavior::Require, "needs", pair);
    }
    ir_core::verify(&module).unwrap();
    let flags: Vec<_> = module.module_flags().map(|flag| format!("{:?} {}", flag.behavior, flag.key)).collect();
    assert_eq!(flags, ["Max PIC Level", "Error wchar_size", "Require needs", "Require needs"]);
    assert_eq!((module.module_flag_u64("PIC Level"), module.remove_module_flag("absent")), (Some(2), None));
}

#[test]
fn features_follow_the_processor_and_the_list() {
    let mut module = Module::parse("declare void @f()").unwrap();
    let id = module.find_function("f").unwrap();
    let has = |module: &Module| ["sse2", "avx2", "fma"].map(|name| module.function(id).has_target_feature(name));
    module.edit(id).set_target_features("+fma,+avx2,-fma");
    assert_eq!(has(&module), [false, true, false]);

    module.target_triple = b"x86_64-linux-gnu".into();
    module.edit(id).set_target_features("");
    assert_eq!((has(&module), module.function(id).target_features()), ([true, false, false], None));
    module.edit(id).set_target_cpu("haswell");
    (0..2).for_each(|_| module.edit(id).disable_target_feature("fma"));
    assert_eq!(has(&module), [true, true, false]);
    assert!(module.to_string().contains(r#""target-cpu"="haswell" "target-features"="-fma""#));

    assert!(!module.function(id).has_target_feature("soft-float"));
    module.edit(id).add_attr(AttrSlot::Function, ("use-soft-float", "true"));
    assert!(module.function(id).has_target_feature("soft-float"));
}

#[test]
fn only_what_has_no_effect_is_trivially_dead() {
    let rows = [
        (true, "udiv i8 1, 0"),
        (true, "alloca i8"),
        (true, "load atomic i8, ptr %p unordered, align 1"),
        (false, "load atomic i8, ptr %p monotonic, align 1"),
        (false, "va_arg ptr %p, i8"),
        (true, "call i8 @f() memory(read) nounwind willreturn"),
        (false, "call i8 @f() memory(none) nounwind"),
        (false, "call i8 @f() memory(none) willreturn"),
        (false, r#"call i8 @f() memory(none) nounwind willreturn ["deopt"()]"#),
        (false, "call void @f() memory(none) nounwind willreturn convergent"),
        (true, "call ptr @llvm.stacksave.p0()"),
        (true, "call void @llvm.assume(i1 true)"),
        (false, "call void @llvm.assume(i1 false)"),
        (false, r#"call void @llvm.assume(i1 true) ["nonnull"(ptr %p)]"#),
        (false, "call void @llvm.dbg.label(metadata !{})"),
    ];
    for (is_dead, inst) in rows {
        let module = Module::parse(format!(
            "define void @test(ptr %p) {{\n{inst}\nret void }}  declare i8 @f()  declare ptr @llvm.stacksave.p0()
             declare void @llvm.assume(i1)  declare void @llvm.dbg.label(metadata)"
        ))
        .unwrap();
        let function = module.functions().next().unwrap();
        assert_eq!(function.is_trivially_dead(function.insts().next().unwrap()), is_dead, "{inst}");
    }
}

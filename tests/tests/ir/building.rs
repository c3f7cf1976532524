//! The helpers that make calls, wrappers and lists give what LLVM expects.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ir_core::prelude::*;

/// The changed module is valid, and has each of these in its text.
#[track_caller]
fn assert_gives(text: &str, expected: &[&str], change: impl FnOnce(&mut Module, [FunctionId; 2])) {
    let mut module = Module::parse(text).unwrap();
    let functions = ["f", "g"].map(|name| module.find_function(name).unwrap());
    change(&mut module, functions);
    ir_core::verify(&module).unwrap();
    let text = module.to_string();
    expected.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
    #[cfg(feature = "llvm")]
    ir_tests::llvm::normalize(&text);
}

fn forward(module: &mut Module, [f, g]: [FunctionId; 2]) {
    let mut function = module.edit(f);
    function.clear_body();
    let entry = function.append_block("");
    function.at(Position::End(entry)).forward_to(g);
}

#[test]
fn a_wrapper_passes_each_argument_as_the_callee_takes_it() {
    let text = "$f = comdat any
        declare fastcc noundef zeroext i8 @g(ptr nonnull byval([4 x i64]) align 16, i8 signext, ptr align 8 inreg)
        define linkonce_odr i8 @f(ptr %p, i8 %c, ptr %q) comdat { br label %next  next: ret i8 0 }";
    let expected = "define linkonce_odr i8 @f(ptr %p, i8 %c, ptr %q) comdat {
  %1 = call fastcc zeroext i8 @g(ptr byval([4 x i64]) align 16 %p, i8 signext %c, ptr inreg %q)
  ret i8 %1\n}";
    assert_gives(text, &[expected], forward);
}

#[test]
fn a_wrapper_with_debug_info_and_no_result() {
    let text = r#"define void @f() !dbg !3 { unreachable }  define void @g() !dbg !4 { ret void }
        !llvm.dbg.cu = !{!0}  !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
        !1 = !DIFile(filename: "a.c", directory: "/")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        !3 = distinct !DISubprogram(name: "f", type: !5, spFlags: DISPFlagDefinition, unit: !0)
        !4 = distinct !DISubprogram(name: "g", type: !5, spFlags: DISPFlagDefinition, unit: !0)
        !5 = !DISubroutineType(types: !{})"#;
    assert_gives(text, &["call void @g(), !dbg", "ret void\n}", "!DILocation(line: 0, scope: !3)"], forward);
    assert_gives(text, &["tail call void @g(), !dbg"], |module, [f, g]| {
        let call = module.direct_call(g, ()).with_tail(TailKind::Tail);
        let mut function = module.edit(f);
        let mut builder = function.at(Position::Start(function.entry()));
        let call = builder.insert(call);
        let error = builder.try_insert(Ret::new(Some(call.into()))).unwrap_err();
        assert_eq!(error.to_string(), "`ret`: an instruction that has no result cannot be an operand (given void)");
    });
}

#[test]
fn splitting_the_entry_leaves_the_frame_in_it() {
    let text = "declare void @g()  declare void @llvm.localescape(...)
        define void @f(i32 %n) { %a = alloca i8  call void @g()  %b = alloca i8, i32 4  %c = alloca i8, i32 %n
          call void (...) @llvm.localescape(ptr %b)  br label %end
          end: %p = phi i8 [ 0, %0 ]  ret void }";
    let entry =
        "{\n  %a = alloca i8\n  %b = alloca i8, i32 4\n  call void (...) @llvm.localescape(ptr %b)\n  br label %rest";
    let expected = [entry, "call void @g()\n  %c = alloca i8, i32 %n\n", "[ 0, %rest ]"];
    assert_gives(text, &expected, |module, [f, _]| _ = module.edit(f).split_entry("rest"));
}

#[test]
fn lists_grow_and_keep_what_they_had() {
    let text = "@far = addrspace(1) global i8 0
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]
        declare void @f()  declare void @g()";
    let expected = [
        "[{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @g, ptr null }]",
        "@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @f, ptr null }]",
        "[ptr @f, ptr addrspacecast (ptr addrspace(1) @far to ptr), ptr @g], section \"llvm.metadata\"",
    ];
    assert_gives(text, &expected, |module, [f, g]| {
        module.add_constructor(g, 65535);
        module.add_destructor(f, 7);
        module.mark_used([f.into(), module.find_global("far").unwrap()]);
        module.mark_used([g, f, g]);
    });
}

#[test]
fn string_attributes_come_and_go_by_their_key() {
    let text = r#"define void @f() "old"="1" "kept" { ret void }  declare void @g()"#;
    assert_gives(text, &[r#"{ "kept" "new"="2" }"#], |module, [f, _]| {
        let mut function = module.edit(f);
        function.add_attr(AttrSlot::Function, ("new", "1"));
        function.add_attr(AttrSlot::Function, ("new", 2.to_string()));
        function.remove_attr(AttrSlot::Function, "old");
        function.remove_attr(AttrSlot::Function, "absent");
    });
}

#[test]
fn calls_are_found_and_redirected() {
    let text = "@v = global i8 0  declare i8 @g()  declare i8 @h()  declare fastcc i8 @fast()
        define i8 @f(ptr %p) { %a = call i8 @g()  %b = call i8 %p()  %c = add i8 %b, %b  ret i8 %a }";
    assert_gives(text, &["%a = call i8 @h()", "@w = external global i8"], |module, [f, g]| {
        let [h, fast] = ["h", "fast"].map(|name| module.find_function(name).unwrap());
        let function = module.function(f);
        let calls: Vec<InstId> = function.calls().map(|(call, _)| call).collect();
        assert_eq!(calls.iter().map(|&call| function.callee(call)).collect::<Vec<_>>(), [Some(g), None]);
        let users: Vec<_> = calls.iter().map(|&call| function.single_user(call)).collect();
        assert_eq!(users, [function.terminator(function.entry()), None]);
        module.edit(f).set_callee(calls[0], h);
        assert!(catch_unwind(AssertUnwindSafe(|| module.edit(f).set_callee(calls[0], fast))).is_err());

        assert_eq!(module.get_or_declare_variable("v", TypeId::I8).ok(), module.find_global("v"));
        assert_eq!(module.get_or_declare_variable("v", TypeId::I16), Err(EditError::OtherType("v".into())));
        assert_eq!(module.get_or_declare_variable("g", TypeId::I8), Err(EditError::NameTaken("g".into())));
        module.get_or_declare_variable("w", TypeId::I8).unwrap();
        assert_eq!(module.const_array(TypeId::PTR, &[g, h][..]), module.const_array(TypeId::PTR, (g, h)));
    });
}

#[test]
fn a_constructor_takes_the_address_spaces_of_its_list() {
    let entry = "{ i32, ptr addrspace(1), ptr addrspace(1) }";
    let text = format!(
        "target datalayout = \"P1\"
        @llvm.global_ctors = appending global [1 x {entry}] [{entry} {{ i32 1, ptr addrspace(1) @f, ptr addrspace(1) null }}]
        declare void @f() addrspace(1)  declare void @g() addrspace(1)"
    );
    let added = "{ i32 2, ptr addrspace(1) @g, ptr addrspace(1) null }";
    assert_gives(&text, &[added], |module, [_, g]| module.add_constructor(g, 2));
}

#[test]
fn a_list_that_grows_keeps_its_attachments_and_its_zero_entries() {
    let text = "@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] zeroinitializer, !note !0
        declare void @f()  declare void @g()
        !0 = !{}";
    let list = "[{ i32, ptr, ptr } zeroinitializer, { i32, ptr, ptr } { i32 2, ptr @g, ptr null }], !note !0";
    assert_gives(text, &[list], |module, [_, g]| module.add_constructor(g, 2));
}

#[test]
fn a_call_gets_a_location_once_its_callee_needs_one() {
    let text = r#"declare void @plain()
        define void @f() !dbg !2 { call void @plain()  ret void }
        define void @g() !dbg !3 { ret void }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!4}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
        !1 = !DIFile(filename: "a.c", directory: "")
        !2 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
        !3 = distinct !DISubprogram(name: "g", unit: !0, spFlags: DISPFlagDefinition)
        !4 = !{i32 2, !"Debug Info Version", i32 3}"#;
    assert_gives(text, &["call void @g(), !dbg", "!DILocation(line: 0, scope: !2)"], |module, [f, g]| {
        let (call, _) = module.function(f).calls().next().unwrap();
        module.edit(f).set_callee(call, g);
    });
}

#[test]
fn the_first_of_equal_nodes_is_found_whatever_the_hash_order() {
    for _ in 0..200 {
        let mut module = Module::new();
        let [a, b] = ["a", "b"].map(|text| ir_core::MdValue::String(module.intern_symbol(text)));
        let [first, edited] = [a, b].map(|text| module.intern_tuple([text]));
        module.edit_node(edited, |fields| fields[0].value = a);
        // Growing the table moves every entry.
        let mut last = first;
        for _ in 0..40 {
            last = module.intern_tuple([last]);
            assert_eq!(module.intern_tuple([a]), first);
        }
    }
}

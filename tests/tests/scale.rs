//! Very long things are read, verified, cloned and printed on a small stack. Anything quadratic would not finish.
//! The full sizes need `--release`.

use ir_core::{Module, Position, verify};

const MILLION: usize = if cfg!(debug_assertions) { 20_000 } else { 1_000_000 };
const TENTH: usize = MILLION / 10;

const DEBUG_INFO: &str = r#"
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "a", directory: ""))
!2 = distinct !DISubprogram(spFlags: DISPFlagDefinition, unit: !1)
"#;

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| line(index, index + 1) + "\n").collect()
}

/// Clones `@f`, and returns how often `mark` occurs in the result.
fn count_after_cloning(text: String, mark: &'static str) -> usize {
    let work = move || {
        let mut module = Module::parse(text).unwrap();
        verify(&module).unwrap();
        let function = module.find_function("f").unwrap();
        ir_clone::clone_function(&mut module, function, "copy").unwrap();
        verify(&module).unwrap();
        module.to_string().matches(mark).count()
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap()
}

#[test]
fn a_chain_of_metadata_nodes() {
    let chain = lines(MILLION, |this, next| format!("!{this} = !{{!{next}}}"));
    let text = format!("define void @f() {{ ret void, !chain !0 }}\n{chain}!{MILLION} = !{{}}");
    assert_eq!(count_after_cloning(text, " = !{"), MILLION + 1);
}

#[test]
fn a_chain_of_scopes_each_with_a_location() {
    let scopes = lines(TENTH, |this, _| format!("!{} = distinct !DILexicalBlock(scope: !{})", this + 3, this + 2));
    let body = lines(TENTH, |this, _| format!("fence seq_cst, !dbg !DILocation(scope: !{})", TENTH + 2 - this));
    let text = format!("define void @f() !dbg !2 {{\n{body}ret void }}{DEBUG_INFO}{scopes}");
    assert_eq!(count_after_cloning(text, "!DILexicalBlock("), 2 * TENTH);
}

#[test]
fn a_chain_of_inlined_locations() {
    let chain = lines(TENTH, |this, _| format!("!{} = !DILocation(scope: !2, inlinedAt: !{})", this + 4, this + 3));
    let body = lines(TENTH, |this, _| format!("fence seq_cst, !dbg !{}", TENTH + 3 - this));
    let text =
        format!("define void @f() !dbg !2 {{\n{body}ret void }}{DEBUG_INFO}!3 = !DILocation(scope: !2)\n{chain}");
    assert_eq!(count_after_cloning(text, "inlinedAt:"), 2 * TENTH);
}

#[test]
fn a_chain_of_blocks() {
    let blocks = lines(MILLION, |this, next| format!("b{this}: br i1 %c, label %b{next}, label %b{}", 1 + this / 2));
    let text = format!("define void @f(i1 %c) {{\n{blocks}b{MILLION}: ret void }}");
    assert_eq!(count_after_cloning(text, "br i1"), 2 * MILLION);
}

#[test]
fn a_wide_switch_and_a_wide_phi() {
    let cases = lines(TENTH, |this, _| format!("i32 {this}, label %b{this}"));
    let blocks = lines(TENTH, |this, _| format!("b{this}: %v{this} = add i32 %x, 1  br label %end"));
    let entries = lines(TENTH, |this, _| format!(", [ %v{this}, %b{this} ]"));
    let text = format!(
        "define i32 @f(i32 %x) {{ entry: switch i32 %x, label %end [{cases}]
         {blocks} end: %r = phi i32 [ 0, %entry ] {entries} ret i32 %r }}"
    );
    assert_eq!(count_after_cloning(text, "[ %v"), 2 * TENTH);
}

#[test]
fn a_chain_of_struct_types_each_in_use() {
    let types = lines(TENTH, |this, next| format!("%t{this} = type {{ %t{next}, [2 x %t{next}] }}"));
    let body = lines(TENTH, |this, _| format!("getelementptr %t{this}, ptr %p, i32 1"));
    let text = format!("{types}%t{TENTH} = type {{}}\ndefine void @f(ptr %p) {{\n{body}ret void }}");
    assert_eq!(count_after_cloning(text, " = type "), TENTH + 1);
}

#[test]
fn a_chain_of_aliases() {
    let aliases = lines(TENTH, |this, next| format!("@a{this} = alias i8, ptr @a{next}"));
    let text = format!("{aliases}@a{TENTH} = global i8 0\ndefine ptr @f() {{ ret ptr @a0 }}");
    assert_eq!(count_after_cloning(text, " = alias "), TENTH);
}

#[test]
fn a_nest_of_funclets() {
    let pads = lines(TENTH, |this, next| {
        format!(
            r#"b{next}: %p{next} = cleanuppad within %p{this} []
               invoke void @f() [ "funclet"(token %p{next}) ] to label %r{next} unwind label %b{}
               r{next}: cleanupret from %p{next} unwind to caller"#,
            next + 1
        )
    });
    let text = format!(
        r#"define void @f() personality ptr null {{ invoke void @f() to label %done unwind label %b0
           done: ret void
           b0: %p0 = cleanuppad within none []  invoke void @f() [ "funclet"(token %p0) ] to label %r0 unwind label %b1
           r0: unreachable
           {pads} b{}: cleanuppad within %p{TENTH} []  unreachable }}"#,
        TENTH + 1
    );
    assert_eq!(count_after_cloning(text, "cleanupret"), 2 * TENTH);
}

#[test]
fn many_parameters_with_attributes() {
    let params = lines(TENTH, |this, _| format!(", ptr nonnull %p{this}"));
    let text = format!("define void @f(i8 %x {params}) {{ musttail call void @f(i8 %x {params})  ret void }}");
    assert_eq!(count_after_cloning(text, "nonnull"), 4 * TENTH);
}

#[test]
fn a_chain_of_branches_that_fold_only_after_a_loop() {
    let choices = lines(TENTH, |this, next| {
        format!(
            "br i1 %p{this}, label %a{this}, label %b{this}
            a{this}: br label %j{next}
            b{this}: br i1 %again, label %b{this}, label %j{next}
            j{next}: %p{next} = phi i1 [ true, %a{this} ], [ false, %b{this} ]"
        )
    });
    let mut module = Module::parse(format!(
        "define i1 @f(i1 %c, i1 %again) {{
        entry: br label %loop
        loop: %p0 = phi i1 [ %c, %entry ], [ %p0, %loop ]  br i1 %again, label %loop, label %j0
        j0: {choices} ret i1 %p{TENTH} }}
        define i1 @g(i1 %again) {{ %r = call i1 @f(i1 true, i1 %again)  ret i1 %r }}"
    ))
    .unwrap();
    let g = module.find_function("g").unwrap();
    let (call, _) = module.function(g).calls().next().unwrap();
    ir_clone::inline::inline_call(&mut module, g, call, &Default::default()).unwrap();
    verify(&module).unwrap();
    let text = module.function(g).to_string();
    assert!(text.contains("ret i1 true") && !text.contains("phi") && !text.contains("%b"));
}

/// Every block is split, and gets a call in a block that is connected afterwards.
#[test]
fn a_call_at_every_block_of_a_long_funclet() {
    let blocks = lines(TENTH, |this, next| format!("b{this}: br label %b{next}"));
    let mut module = Module::parse(format!(
        "declare void @mark()
        define void @f() personality ptr null {{ invoke void @mark() to label %done unwind label %pad
          done: ret void
          pad: %p = cleanuppad within none []  br label %b0
          {blocks} b{TENTH}: cleanupret from %p unwind to caller }}"
    ))
    .unwrap();
    let [f, mark] = ["f", "mark"].map(|name| module.find_function(name).unwrap());
    let mut function = module.edit(f);
    for block in function.blocks().skip(3).collect::<Vec<_>>() {
        let rest = function.split_off(Position::Start(block), "");
        let detour = function.append_block("");
        let mut builder = function.at(Position::End(detour));
        builder.call_function(mark, ());
        builder.br(rest);
        function.at(Position::End(block)).br(detour);
    }
    verify(&module).unwrap();
    assert_eq!(module.to_string().matches(r#""funclet"(token %p)"#).count(), TENTH + 1);
}

/// From the top down, so that each function has all the earlier ones above it.
#[test]
fn a_call_in_every_function_of_a_long_chain() {
    let chain = lines(TENTH, |this, next| {
        format!(
            "@a{this} = global ptr @f{this}
            define void @f{this}(ptr %p) memory(none) {{
              call void @f{next}(ptr %p) memory(none)  call void %p(ptr %p) memory(none)  ret void }}"
        )
    });
    let mut module = Module::parse(format!("{chain}declare void @f{TENTH}(ptr)")).unwrap();
    let mark = module.find_function(format!("f{TENTH}")).unwrap();
    for id in module.definitions() {
        let mut function = module.edit(id);
        function.add_attr(ir_core::AttrSlot::Function, ir_core::AttrKind::NoInline);
        let pointer = function.params()[0];
        for inst in function.insts().collect::<Vec<_>>() {
            function.at(Position::before(inst)).call_function(mark, [pointer]);
        }
    }
    // Only the call of the declaration keeps its promise, as nothing was added there.
    let calls = module.functions().flat_map(|function| function.body().calls());
    assert_eq!(calls.filter(|(_, call)| !call.memory(&module).overall().writes()).count(), 1);
}

#[test]
fn lists_that_grow_one_entry_at_a_time() {
    let mut module = Module::parse(lines(TENTH, |this, _| format!("define void @f{this}() {{ ret void }}"))).unwrap();
    for function in module.definitions() {
        module.mark_used([function]);
        module.mark_compiler_used([function]);
        module.add_constructor_for(function, function, 1);
    }
    verify(&module).unwrap();
    assert_eq!(module.to_string().matches("ptr @f").count(), 4 * TENTH);
}

#[test]
fn a_block_with_many_phis_and_a_check_before_each_instruction() {
    let phis = lines(TENTH, |this, _| format!("%p{this} = phi i1 [ %c, %entry ]"));
    let uses = lines(TENTH, |this, _| format!("%u{this} = freeze i1 %p{this}"));
    let mut module =
        Module::parse(format!("define void @f(i1 %c) {{ entry: br label %b\nb:\n{phis}{uses}ret void }}")).unwrap();
    let mut cursor = module.cursor(module.definitions()[0]);
    while cursor.advance().is_some() {
        cursor.if_then(cursor.params()[0], None, |_| {});
    }
    assert_eq!(cursor.split_critical_edges().len(), 2 * TENTH + 2);
    assert_eq!(ir_core::passes::demote_to_stack(&mut cursor).unwrap().slots, 2 * TENTH);
    verify(&module).unwrap();
}

#[test]
fn post_dominators_of_a_chain_of_endless_loops() {
    let blocks = lines(MILLION, |this, next| {
        format!("b{this}: br i1 %c, label %e{this}, label %b{next}\ne{this}: br label %e{this}")
    });
    let text = format!("define void @f(i1 %c) {{ br label %b0\n{blocks}b{MILLION}: br label %b{MILLION} }}");
    let module = Module::parse(text).unwrap();
    let function = module.functions().next().unwrap();
    let tree = ir_core::analysis::PostDomTree::new(&ir_core::analysis::Cfg::new(&function));
    assert_eq!(tree.preorder().count(), function.block_count());
}

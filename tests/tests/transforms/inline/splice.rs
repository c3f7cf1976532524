use ir_core::inst::Call;

use super::*;

#[test]
fn recursion_is_inlined_by_one_level() {
    let mut module = read(&ir_tests::case_text("self_recursion"));
    let (f, call) = calls_of_f(&module)[0];
    let result = inline_call(&mut module, f, call, &InlineOptions::new()).unwrap();
    checked(&module);
    assert_eq!(module.function(f).insts_of::<Call>().map(|(id, _)| id).collect::<Vec<_>>(), result.call_sites);
    assert_eq!(result.call_sites.len(), 1);
}

#[test]
fn the_result_tells_what_is_new_and_old_ids_stay_valid() {
    let mut module = read(
        "declare void @use(ptr) declare void @llvm.assume(i1)
         define i32 @f(i1 %c, i32 %x) { %slot = alloca i32\n call void @llvm.assume(i1 %c)\n call void @use(ptr %slot)\n %y = add i32 %x, 1\n ret i32 %y }
         define i32 @g(i1 %c) { %before = freeze i1 %c\n %r = call i32 @f(i1 %before, i32 1)\n %after = mul i32 %r, %r\n ret i32 %after }",
    );
    let (g, call) = calls_of_f(&module)[0];
    let old: Vec<InstId> = module.function(g).insts().filter(|&inst| inst != call).collect();
    let result = inline_call(&mut module, g, call, &InlineOptions::new()).unwrap();
    checked(&module);

    let two = module.const_int(ir_core::TypeId::I32, 2);
    let (f, g) = (module.function(named(&module, "f")), module.function(g));
    assert!(old.iter().all(|&inst| g.has_inst(inst)) && !g.has_inst(call));
    let copies: Vec<_> = f.insts().map(|inst| result.map.get(inst)).collect();
    let expected =
        [result.static_allocas[0], result.assumptions[0], result.call_sites[0]].map(|inst| Some(inst.into()));
    assert_eq!(copies, [&expected[..], &[Some(two), None]].concat());
    assert_eq!((result.result, result.map.block(f.entry())), (Some(two), Some(g.entry())));
}

#[test]
fn straight_code_splits_no_block() {
    let calls = "call void @f()\n".repeat(50);
    let (module, _) = inline_with(
        &format!(
            "define void @f() {{ br label %a\n a: fence seq_cst\n ret void }} define void @g() {{ {calls} ret void }}"
        ),
        &InlineOptions::new(),
    );
    let g = module.function(named(&module, "g"));
    assert_eq!((g.block_count(), g.inst_count()), (1, 51));
}

#[test]
fn attributes_are_merged() {
    let (module, _) = inline_with(
        r#"define void @f() noimplicitfloat sspreq "no-jump-tables"="true" "stack-probe-size"="1024" "probe-stack"="probe" {
             call void @take(<16 x float> poison)
             ret void }
           declare void @take(<16 x float>)
           define void @g() ssp "min-legal-vector-width"="0" "stack-probe-size"="4096" { call void @f()
             ret void }"#,
        &InlineOptions::new(),
    );
    let attrs = module.function(named(&module, "g")).attrs(ir_core::AttrSlot::Function);
    let kinds: Vec<_> = attrs.as_slice().iter().filter_map(|attribute| Some(attribute.kind()?.keyword())).collect();
    assert_eq!(kinds, ["noimplicitfloat", "sspreq"]);
    let strings = ["no-jump-tables", "stack-probe-size", "probe-stack", "min-legal-vector-width"]
        .map(|key| attrs.string(key).map(|value| value.to_string()));
    assert_eq!(strings, [Some("true".into()), Some("1024".into()), Some("probe".into()), None]);
}

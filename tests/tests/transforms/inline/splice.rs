use ir_core::inst::Call;

use super::*;

const ABS: &str = "define i32 @f(i32 %x) {
    entry:
      %negative = icmp slt i32 %x, 0
      br i1 %negative, label %flip, label %keep
    flip:
      %flipped = sub i32 0, %x
      ret i32 %flipped
    keep:
      ret i32 %x
    }";

#[test]
fn several_returns_meet_in_a_phi_and_constants_pick_one() {
    let g = inlined(&format!(
        "{ABS} define i32 @g(i32 %y) {{ %a = call i32 @f(i32 %y)\n %b = call i32 @f(i32 -7)\n %r = add i32 %a, %b\n ret i32 %r }}"
    ));
    assert_in_order(
        &g,
        &["icmp slt i32 %y, 0", "%a = phi i32 [ %flipped, %flip ], [ %y, %keep ]", "%r = add i32 %a, 7"],
    );
    assert_eq!(g.matches("icmp").count(), 1);
}

#[test]
fn with_no_return_the_result_is_poison() {
    let g = inlined("define i32 @f() { unreachable } define i32 @g() { %r = call i32 @f()\n ret i32 %r }");
    assert_in_order(&g, &["unreachable", "ret i32 poison"]);
}

#[test]
fn the_phis_after_the_call_follow_its_block() {
    let g = inlined(&format!(
        "{ABS} define i32 @g(i32 %y) {{ entry: br label %loop
         loop: %i = phi i32 [ %y, %entry ], [ %a, %loop ]\n %a = call i32 @f(i32 %i)\n br label %loop }}"
    ));
    assert_in_order(&g, &["%i = phi i32 [ %y, %entry ], [ %a, %0 ]", "0:", "br label %loop"]);
}

#[test]
fn a_call_in_unreachable_code_may_use_its_own_result() {
    let g = inlined(
        "define i32 @f(i32 %x) { ret i32 %x } define i32 @g() { ret i32 0\n dead: %r = call i32 @f(i32 %r)\n ret i32 %r }",
    );
    assert_in_order(&g, &["dead:", "ret i32 poison"]);
}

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
fn the_caller_adopts_personality_and_garbage_collector() {
    let g = inlined(
        "declare void @p() define void @f() gc \"erlang\" personality ptr @p { ret void } define void @g() { call void @f()\n ret void }",
    );
    assert_in_order(&g, &["gc \"erlang\" personality ptr @p"]);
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

#[test]
fn a_strictfp_caller_gets_constrained_intrinsics() {
    let g = inlined(
        "declare double @llvm.sqrt.f64(double) declare void @other()
         define i1 @f(double %x, i32 %n) { %a = fadd double %x, %x\n %b = call double @llvm.sqrt.f64(double %a)\n %c = sitofp i32 %n to double
           %d = fptosi double %b to i64\n %t = trunc i64 %d to i1\n call void @other()\n %r = fcmp olt double %b, %c\n ret i1 %r }
         define i1 @g(double %x, i32 %n) strictfp { %r = call i1 @f(double %x, i32 %n) strictfp\n ret i1 %r }",
    );
    assert_in_order(
        &g,
        &[
            r#"constrained.fadd.f64(double %x, double %x, metadata !"round.tonearest", metadata !"fpexcept.ignore") strictfp"#,
            "constrained.sqrt.f64(",
            "constrained.sitofp.f64.i32(",
            r#"constrained.fptosi.i64.f64(double %b, metadata !"fpexcept.ignore")"#,
            "= trunc i64",
            "call void @other() strictfp",
            r#"constrained.fcmp.f64(double %b, double %c, metadata !"olt", metadata !"fpexcept.ignore")"#,
        ],
    );
}

use ir_clone::inline::{CallContext, ContextProfile, update_profile_callee};
use ir_core::MdId;
use ir_core::inst::{Load, Store};

use super::*;

/// The node of one kind on each `T` in a function.
fn attached<T: ir_core::OpCode>(module: &Module, function: &str, kind: &str) -> Vec<Option<MdId>> {
    let function = module.function(named(module, function));
    function.insts_of::<T>().map(|(id, _)| function.attachment(id, kind)).collect()
}

/// The integers in the nodes of one kind on the calls of a function.
fn numbers(module: &Module, function: &str, kind: &str) -> Vec<Vec<u64>> {
    let nodes =
        attached::<ir_core::inst::Call>(module, function, kind).into_iter().flatten().map(|node| module.node(node));
    nodes.map(|node| (0..node.fields().len()).filter_map(|index| node.operand_u64(index)).collect()).collect()
}

#[test]
fn each_site_ends_the_chains_of_its_locations() {
    let text = ir_tests::case_text("debug_scopes").replace("br label %finish, !dbg !21", "br label %finish, !dbg !24")
        + "!24 = !DILocation(line: 2, scope: !10, inlinedAt: !25)\n!25 = distinct !DILocation(line: 9, scope: !11)";
    let text = text.replace("%sum = add i32 %x, %y, !dbg !21", "%sum = add i32 %x, %y, !dbg !24");
    let (module, results) = inline_with(&text, &InlineOptions::new());
    let (f, main) = (module.function(named(&module, "f")), module.function(named(&module, "main")));
    let sum = f.find_value("sum").unwrap().as_inst().unwrap();
    let chains: Vec<Vec<MdId>> = results
        .iter()
        .map(|result| main.location(result.map.inst(sum).unwrap()))
        .map(|first| std::iter::successors(first, |&at| module.node(at).as_location().unwrap().inlined_at).collect())
        .collect();
    for chain in &chains {
        assert_eq!(chain.iter().map(|&at| module.node(at).as_location().unwrap().line).collect::<Vec<_>>(), [2, 9, 51]);
        assert!(module.node(chain[2]).is_distinct());
    }
    assert_ne!(chains[0][2], chains[1][2]);
    assert_eq!(module.to_string().matches("!DILocalVariable(").count(), 4);
    assert_in_order(
        &main.to_string(),
        &["#dbg_value(!DIArgList(i32 %x, i32 1, i32 %x)", "#dbg_label", "#dbg_value(i32 %r"],
    );
}

#[test]
fn loop_ids_are_new_and_their_locations_inlined() {
    let text = ir_tests::case_text("debug_scopes").replace("br label %finish, !dbg !21", "br label %spin\nspin:\n %again = icmp eq i32 %x, %sum\n br i1 %again, label %spin, label %finish, !llvm.loop !30")
        + "!30 = distinct !{!30, !21}";
    let (module, _) = inline_with(&text, &InlineOptions::new());
    let loops: Vec<MdId> = attached::<ir_core::inst::Br>(&module, "main", "llvm.loop").into_iter().flatten().collect();
    assert!(loops.len() == 2 && loops[0] != loops[1]);
    for id in loops {
        let [own, start] = module.node(id).children().collect::<Vec<_>>()[..] else { panic!() };
        assert!(own == id && module.node(start).as_location().unwrap().inlined_at.is_some());
    }
}

#[test]
fn the_callees_scopes_are_new_for_each_site() {
    for scopes in ["!1 = distinct !{!1, !2}\n!2 = distinct !{!2}", "!1 = !{!\"scope\", !2}\n!2 = !{!\"domain\"}"] {
        let (module, _) = inline_with(
            &format!(
                "define void @f(ptr %p, ptr %q) {{ %v = load i8, ptr %p, !alias.scope !0\n store i8 %v, ptr %q, !noalias !0\n ret void }}
                 define void @g(ptr %p, ptr %q) {{ call void @f(ptr %p, ptr %q)\n call void @f(ptr %q, ptr %p)\n ret void }}\n!0 = !{{!1}}\n{scopes}"
            ),
            &InlineOptions::new(),
        );
        let lists = attached::<Load>(&module, "g", "alias.scope");
        assert_eq!(lists, attached::<Store>(&module, "g", "noalias"));
        let all = lists.into_iter().chain(attached::<Load>(&module, "f", "alias.scope"));
        let domain = |list: Option<MdId>| module.node(module.node(list?).children().next()?).operand(1)?.as_node();
        assert_eq!(all.filter_map(domain).collect::<std::collections::HashSet<_>>().len(), 3);
    }
}

#[test]
fn noalias_parameters_become_scopes_where_the_object_is_known() {
    let text = "define void @f(ptr noalias %p, ptr %q) { %at = getelementptr i8, ptr %p, i64 1\n store i8 1, ptr %at
          %loaded = load ptr, ptr %q\n store i8 2, ptr %loaded\n ret void }
        define void @g(ptr %p, ptr %q) { call void @f(ptr %p, ptr %q)\n ret void }";
    let (module, _) = inline_with(text, &InlineOptions::new());
    let scope = attached::<Load>(&module, "g", "noalias")[0];
    assert!(scope.is_some() && text_of(&module, "g").contains("noalias.scope.decl"));
    assert_eq!(
        (attached::<Store>(&module, "g", "alias.scope"), attached::<Store>(&module, "g", "noalias")),
        (vec![scope, None], vec![None, None])
    );
    assert!(!inline_with(text, &InlineOptions::new().noalias_scopes(false)).0.to_string().contains("scope"));
}

#[test]
fn counts_move_unless_that_is_turned_off() {
    let text = ir_tests::case_text("profile_counts");
    let counts = |options| {
        let (module, _) = inline_with(&text, &options);
        let entry = module.node(module.global(named(&module, "f")).attachment("prof").unwrap()).operand_u64(1).unwrap();
        (entry, numbers(&module, "f", "prof")[0][0], numbers(&module, "main", "prof").concat())
    };
    assert_eq!(counts(InlineOptions::new()), (750, 300, vec![100, 0, 200, 1111, 150, 2222, 50]));
    assert_eq!(counts(InlineOptions::new().site_count(5000)), (0, 0, vec![400, 0, 800, 1111, 600, 2222, 200]));
    assert_eq!(
        counts(InlineOptions::new().update_profile(false)),
        (1000, 400, vec![400, 0, 800, 1111, 600, 2222, 200])
    );

    let mut module = read(&text);
    let f = named(&module, "f");
    update_profile_callee(&mut module, f, 500, None);
    assert_eq!(numbers(&module, "f", "prof"), [vec![600], vec![0, 1200, 1111, 900, 2222, 300]]);
}

#[test]
fn memprof_keeps_the_contexts_that_go_through_the_site() {
    let module = |site| {
        let text = format!(
            "declare ptr @malloc(i64) define ptr @f() {{ %p = call ptr @malloc(i64 1), !memprof !0, !callsite !{{i64 1}}\n ret ptr %p }}
             define ptr @g() {{ %p = call ptr @f(), !callsite !{{i64 {site}}}\n ret ptr %p }}
             !0 = !{{!1, !2}}\n!1 = !{{!{{i64 1, i64 2, i64 9}}, !\"cold\"}}\n!2 = !{{!{{i64 1, i64 3}}, !\"notcold\"}}"
        );
        inline_with(&text, &InlineOptions::new()).0
    };
    let through = module(2);
    assert_eq!(numbers(&through, "g", "callsite"), [[1, 2]]);
    let contexts = through.node(attached::<ir_core::inst::Call>(&through, "g", "memprof")[0].unwrap());
    assert_eq!(
        contexts.children().map(|context| through.node(context).operand_string(1).unwrap()).collect::<Vec<_>>(),
        ["cold"]
    );
    assert!(!text_of(&module(4), "g").contains('!'));
}

#[test]
fn a_contextual_profile_follows_the_probes() {
    let mut module = read(
        "declare void @llvm.instrprof.increment(ptr, i64, i32, i32) declare void @llvm.instrprof.callsite(ptr, i64, i32, i32, ptr) declare void @h()
         define void @f(i1 %never) { call void @llvm.instrprof.increment(ptr @f, i64 1, i32 3, i32 0)\n br i1 %never, label %dead, label %live
           dead: call void @llvm.instrprof.increment(ptr @f, i64 1, i32 3, i32 1)\n ret void
           live: call void @llvm.instrprof.increment(ptr @f, i64 1, i32 3, i32 2)
             call void @llvm.instrprof.callsite(ptr @f, i64 1, i32 1, i32 0, ptr @h)\n call void @h()\n ret void }
         define void @g() { call void @llvm.instrprof.increment(ptr @g, i64 2, i32 1, i32 0)
           call void @llvm.instrprof.callsite(ptr @g, i64 2, i32 1, i32 0, ptr @f)\n call void @f(i1 false)\n ret void }",
    );
    let ([f, g, h], (_, call)) = (["f", "g", "h"].map(|name| named(&module, name)), calls_of_f(&module)[0]);
    let leaf = CallContext::new(h, vec![8]);
    let callee = CallContext::new(f, vec![10, 0, 9]).with_callee(0, leaf.clone());
    let mut profile =
        ContextProfile::new(vec![CallContext::new(g, vec![11]).with_callee(0, callee), CallContext::new(g, vec![5])]);
    profile.inline_call(&mut module, g, call, &InlineOptions::new()).unwrap();
    checked(&module);

    assert_eq!(
        profile.roots(),
        [CallContext::new(g, vec![11, 10, 9]).with_callee(1, leaf), CallContext::new(g, vec![5, 0, 0])]
    );
    let g = text_of(&module, "g");
    assert_in_order(
        &g,
        &[
            "(ptr @g, i64 2, i32 3, i32 1)",
            "(ptr @g, i64 2, i32 3, i32 2)",
            "callsite(ptr @g, i64 2, i32 2, i32 1, ptr @h)",
        ],
    );
    assert!(!g.contains("@f"));
}

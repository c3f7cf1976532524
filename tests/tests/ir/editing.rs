//! Each edit does what it says, and each catchable mistake is named.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ir_core::analysis::{Cfg, DomTree, SsaUpdater, UseDominance};
use ir_core::passes::remove_unreachable_blocks;
use ir_core::prelude::*;
use ir_core::{Edge, EditError, GlobalOperand, Location, MdOperand};

const SAMPLE: &str = r#"
$f = comdat any
@labels = global ptr blockaddress(@f, %dead)
@spare = global i32 0
declare i32 @g(i32)
declare i32 @personality(...)

define linkonce_odr i32 @f(i32 %x, i1 %c, i32 %unused) comdat personality ptr @personality !dbg !3 {
entry:
  %a = add i32 %x, 1, !dbg !6
  %idle = mul i32 %x, 2
    #dbg_value(i32 %idle, !5, !DIExpression(), !6)
  %call = invoke i32 @g(i32 %a) to label %pick unwind label %pad
pick:
  switch i32 %call, label %join [ i32 1, label %join  i32 2, label %side ]
side:
  %s = sub i32 %a, %call
  br label %join
dead:
  %d = add i32 %d, 1
  br label %join
pad:
  %caught = landingpad i32 cleanup
  br label %join
join:
  %p = phi i32 [ %a, %pick ], [ %a, %pick ], [ %s, %side ], [ %d, %dead ], [ 0, %pad ]
    #dbg_value(i32 %a, !5, !DIExpression(), !6)
  ret i32 %p
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "v", scope: !3)
!6 = !DILocation(line: 3, column: 5, scope: !3)
"#;

/// The ids of the sample, by name. They stay valid while it is edited.
struct Names(Module);

impl Names {
    fn function(&self) -> FunctionRef<'_> {
        self.0.function(self.0.definitions()[0])
    }

    fn value(&self, name: &str) -> Value {
        self.function().find_value(name).or(self.0.find_global(name).map(Value::from)).unwrap()
    }

    fn inst(&self, name: &str) -> InstId {
        self.value(name).as_inst().unwrap()
    }

    fn global(&self, name: &str) -> GlobalId {
        self.0.find_global(name).unwrap()
    }

    fn block(&self, name: &str) -> BlockId {
        self.function().find_block(name).unwrap()
    }

    fn last(&self, block: &str) -> InstId {
        self.function().terminator(self.block(block)).unwrap()
    }

    fn edge(&self, block: &str, index: usize) -> Edge {
        Edge { terminator: self.last(block), index }
    }
}

fn on_sample(edit: impl FnOnce(&mut FunctionMut<'_>, &Names)) -> Module {
    let names = Names(Module::parse(SAMPLE).unwrap());
    let mut module = names.0.clone();
    edit(&mut module.edit(names.function().id()), &names);
    assert_eq!(names.0.to_string(), Module::parse(SAMPLE).unwrap().to_string(), "a clone shares no edit");
    module
}

/// The edited sample is valid, and has each of these in its text.
#[track_caller]
fn assert_gives(expected: &[&str], edit: impl FnOnce(&mut FunctionMut<'_>, &Names)) {
    let module = on_sample(edit);
    ir_core::verify(&module).unwrap();
    let text = module.to_string();
    expected.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in\n{text}"));
    #[cfg(feature = "llvm")]
    ir_tests::llvm::normalize(&text);
}

#[test]
fn debug_uses_follow_a_replacement_and_never_block_an_erase() {
    assert_gives(&["@g(i32 %x)", "#dbg_value(i32 %x", "#dbg_value(i32 poison"], |function, names| {
        function.replace_and_erase(names.inst("a"), names.value("x"));
        function.erase(names.inst("idle")).unwrap();
    });
}

#[test]
fn a_walk_skips_what_was_erased_and_what_is_new() {
    assert_gives(&["%a = add i32 %x, 1, !dbg !6\n  %0 = freeze i32 %x, !dbg !6\n"], |function, names| {
        let (mut walk, mut visited) = (function.walk(), 0);
        while let Some(inst) = walk.next(function) {
            visited += 1;
            if inst == names.inst("a") {
                function.erase(names.inst("idle")).unwrap();
                function.at(Position::after(inst)).freeze(names.value("x"));
            }
        }
        assert_eq!(visited, names.function().inst_count() - 1);
    });
}

#[test]
fn splitting_mends_phis() {
    assert_gives(&["[ %a, %middle ], [ %a, %pick ], [ %s, %tail ]"], |function, names| {
        function.split_edge(names.edge("pick", 1), "middle").unwrap();
        function.split_block(Position::after(names.inst("s")), "tail");
    });
}

#[test]
fn removing_one_of_two_parallel_edges_removes_one_entry() {
    assert_gives(&["phi i32 [ 0, %pad ], [ %a, %pick ], [ %s, %side ], [ %d, %dead ]\n"], |function, names| {
        function.set_successor(names.edge("pick", 1), names.block("side"));
        function.remove_predecessor(names.block("join"), names.block("pick"));
    });
}

#[test]
fn unreachable_blocks_go_with_their_entries_and_addresses() {
    assert_gives(&["[ %s, %side ], [ 0, %pad ]", "@labels = global ptr inttoptr (i32 1 to ptr)"], |function, _| {
        assert_eq!(remove_unreachable_blocks(function), 1);
    });
}

#[test]
fn a_definition_becomes_a_declaration() {
    assert_gives(&["declare i32 @f(i32", "@spare = external global i32\n", "inttoptr"], |function, names| {
        for name in ["f", "spare"] {
            function.module_mut().make_declaration(names.global(name)).unwrap();
        }
    });
}

#[test]
fn attributes_and_locations_are_read_and_changed() {
    assert_gives(
        &["(i32 noundef %x, i1 %c", "invoke noundef i32 @g(i32 %a)", "line: 4, column: 5"],
        |function, names| {
            let call = names.inst("call");
            for slot in [AttrSlot::Param(0), AttrSlot::Param(1)] {
                function.add_attr(slot, AttrKind::NoUndef);
            }
            function.remove_attr(AttrSlot::Param(1), AttrKind::NoUndef);
            for slot in [AttrSlot::Return, AttrSlot::Param(0)] {
                function.add_call_attr(call, slot, AttrKind::NoUndef);
            }
            function.remove_call_attr(call, AttrSlot::Param(0), AttrKind::NoUndef);

            let old = function.source_location(names.inst("a")).unwrap();
            let next_line = function.module_mut().intern_location(Location::new(old.line + 1, old.column, old.scope));
            function.set_location(call, Some(next_line));
        },
    );
}

#[test]
fn globals_and_constants_are_made_from_rust_values() {
    let expected = [
        "@made = global { i8, [2 x ptr], half, x86_fp80, ppc_fp128, <2 x float> } { i8 7, [2 x ptr] [ptr @.str, ptr @other], \
         half 0xH3E00, x86_fp80 0xK3FFFC000000000000000, ppc_fp128 0xM3FF80000000000000000000000000000, \
         <2 x float> splat (float 1.500000e+00) }",
        "@.str = private unnamed_addr constant [3 x i8] c\"hi\\00\", align 1",
        "@other = alias i32, ptr @spare",
        "declare void @first()\n\ndeclare i32 @renamed(i32)",
    ];
    assert_gives(&expected, |function, names| {
        let module = function.module_mut();
        let pointers = [module.add_c_string("hi"), module.add_alias("other", names.global("spare")).unwrap()];
        let pointers = module.const_array(TypeId::PTR, pointers);
        let [x87, pair] = [ir_core::FloatKind::X86Fp80, ir_core::FloatKind::PpcFp128]
            .map(|kind| module.intern_type(Type::Float(kind)));
        let [half, x87, pair, lanes] =
            [TypeId::HALF, x87, pair, module.vector_type(2, TypeId::FLOAT)].map(|ty| module.const_float(ty, 1.5));
        let made = module.const_struct((7u8, pointers, half, x87, pair, lanes));
        module.add_variable("made", module.type_of(made), Some(made)).unwrap();

        let signature = module.function_type(TypeId::VOID, &[]);
        let first = module.get_or_declare_function("first", signature).unwrap();
        assert_eq!(module.get_or_declare_function("first", signature), Ok(first));
        module.move_global_after(first, None);
        module.rename_global(names.global("g"), "renamed").unwrap();
    });
}

#[test]
fn the_updater_places_no_phi_for_a_debug_use() {
    let second_definition = |function: &mut FunctionMut<'_>, names: &Names| {
        let mut updater = SsaUpdater::new(TypeId::I32, "merged");
        updater.define(names.block("entry"), names.value("a"));
        updater.define(names.block("side"), names.value("s"));
        updater.rewrite_uses(function, names.value("a"));
    };
    assert_gives(&["%s = sub i32 %a, %call", "[ 0, %pad ]\n    #dbg_value(i32 poison"], second_definition);
    assert_gives(&["ret i32 %merged", "#dbg_value(i32 %merged", "%s, %side ]", "store i32 %s"], |function, names| {
        function.set_operand(names.last("join"), 0, names.value("a"));
        function.at(Position::before(names.last("side"))).store(names.value("a"), names.value("spare"));
        second_definition(function, names);
    });
}

#[test]
fn the_result_of_an_invoke_exists_only_along_its_normal_edge() {
    let names = Names(Module::parse(SAMPLE).unwrap());
    let (function, call) = (names.function(), names.inst("call"));
    let cfg = Cfg::new(&function);
    let tree = DomTree::new(&cfg);
    let dominance = UseDominance::new(&function, &cfg, &tree);
    let reached = ["a", "call", "s", "d", "caught", "p"].map(|user| dominance.dominates(call, names.inst(user)));
    assert_eq!(reached, [false, false, true, true, false, false]);
    let edges = [("entry", "pick"), ("entry", "pad"), ("side", "join"), ("pad", "join")];
    assert_eq!(
        edges.map(|(from, to)| dominance.dominates_edge(call, names.block(from), names.block(to))),
        [true, false, true, false]
    );
    assert!(function.insts().all(|inst| function.uses(inst).all(|site| dominance.dominates_use(inst, site))));
}

#[test]
fn a_refused_edit_names_its_cause_and_changes_nothing() {
    type Refused = fn(&mut FunctionMut<'_>, &Names) -> Option<EditError>;
    let refusals: [(&str, Refused); 13] = [
        ("is still used by", |function, names| function.erase(names.inst("a")).err()),
        ("is still used by", |function, names| function.erase_all(&[names.inst("idle"), names.inst("s")]).err()),
        ("is still used by", |function, _| function.set_signature(TypeId::I32, &[], false).err()),
        ("still a successor", |function, names| function.erase_blocks(&[names.block("side")]).err()),
        ("its address is in use", |function, names| function.erase_blocks(&[names.block("dead")]).err()),
        ("cannot be split", |function, names| function.split_edge(names.edge("entry", 1), "").err()),
        ("@g is still used by @f", |function, names| {
            function.module_mut().erase_globals(&[names.global("spare"), names.global("g")]).err()
        }),
        ("@f is still used by @labels", |function, names| {
            function.module_mut().erase_globals(&[names.global("f")]).err()
        }),
        ("@g is taken", |function, names| function.module_mut().rename_global(names.global("f"), "g").err()),
        ("@g already has another type", |function, _| {
            let own = function.global().value_type();
            function.module_mut().get_or_declare_function("g", own).err()
        }),
        ("`add`: ", |function, names| {
            function
                .try_insert(Position::after(names.inst("a")), Add::new(names.value("x"), names.value("c")))
                .err()
                .map(Into::into)
        }),
        ("after the terminator", |function, names| {
            function.try_insert(Position::End(names.block("side")), Freeze::new(names.value("x"))).err().map(Into::into)
        }),
        ("before the phis", |function, names| {
            function
                .try_insert(Position::Start(names.block("join")), Freeze::new(names.value("x")))
                .err()
                .map(Into::into)
        }),
    ];
    for (cause, edit) in refusals {
        let module = on_sample(|function, names| {
            let error = edit(function, names).unwrap_or_else(|| panic!("no error that says `{cause}`"));
            assert!(error.to_string().contains(cause), "{error}");
        });
        assert_eq!(module.to_string(), on_sample(|_, _| {}).to_string(), "{cause}");
    }
    on_sample(|function, names| {
        function.module_mut().add_alias("alias", names.global("f")).unwrap();
        let error = function.module_mut().make_declaration(names.global("f")).unwrap_err();
        assert_eq!(error.to_string(), "@f is still used by @alias");
    });
}

#[test]
fn a_mistake_is_a_panic_that_names_it() {
    // By then `%idle`, `%unused`, `%dead` and `@spare` are gone.
    type Mistake = fn(&mut FunctionMut<'_>, &Names);
    let mistakes: &[(&str, Mistake)] = &[
        ("was erased", |function, names| _ = function.erase(names.inst("idle"))),
        ("was erased", |function, names| function.replace_all_uses(names.inst("idle"), 0)),
        ("was erased", |function, names| function.replace_and_erase(names.inst("idle"), 0)),
        ("was erased", |function, names| function.set_operand(names.inst("a"), 0, names.inst("idle"))),
        ("was erased", |function, names| function.set_operand(names.inst("a"), 0, names.value("unused"))),
        ("was erased", |function, names| function.move_to(names.inst("a"), Position::before(names.inst("idle")))),
        ("was erased", |function, names| _ = function.add_md_operand(MdOperand::Value(names.value("idle")))),
        ("was erased", |function, names| _ = function.at(Position::End(names.block("dead")))),
        ("was erased", |function, names| function.set_successor(names.edge("side", 0), names.block("dead"))),
        ("was erased", |function, names| function.add_incoming(names.inst("p"), 0, names.block("dead"))),
        ("was erased", |function, names| {
            _ = function.at(Position::after(names.inst("a"))).load(TypeId::I32, names.value("spare"))
        }),
        ("was erased", |function, names| _ = function.module_mut().const_struct([names.value("spare")])),
        ("was erased", |function, names| {
            function.module_mut().set_global_operand(
                names.global("labels"),
                GlobalOperand::Target,
                Some(names.value("spare")),
            );
        }),
        ("cannot be replaced by one of type", |function, names| function.replace_all_uses(names.inst("a"), 0i64)),
        ("cannot be replaced by one of type", |function, names| function.set_operand(names.inst("a"), 1, true)),
        ("replaced by itself", |function, names| function.replace_and_erase(names.inst("a"), names.inst("a"))),
        ("no operand", |function, names| function.set_operand(names.inst("a"), 2, 0)),
        ("cannot change the type", |function, names| {
            _ = function.replace(names.inst("a"), Freeze::new(names.value("c")))
        }),
        ("`add`: ", |function, names| _ = function.edit(names.inst("a"), |add: &mut Add| add.rhs = names.value("c"))),
        ("return type", |function, names| _ = function.at(Position::before(names.last("join"))).ret(true)),
        ("another type than the phi", |function, names| {
            function.add_incoming(names.inst("p"), true, names.block("pad"))
        }),
        ("is not a phi", |function, names| function.add_incoming(names.inst("a"), 0, names.block("pad"))),
        ("has no entry 9", |function, names| function.set_incoming_block(names.inst("p"), 9, names.block("pad"))),
        ("has no entry 9", |function, names| function.swap_remove_incoming(names.inst("p"), 9)),
        ("after its phis", |function, names| _ = function.split_block(Position::Start(names.block("join")), "")),
        ("before its terminator", |function, names| _ = function.split_block(Position::End(names.block("side")), "")),
        ("no such successor", |function, names| _ = function.split_edge(names.edge("side", 1), "")),
        ("erase the terminator", |function, names| _ = function.merge_blocks(names.block("pick"), names.block("side"))),
        ("no result to name", |function, names| function.set_name(names.last("join"), "name")),
        ("no parameter 2", |function, _| function.add_attr(AttrSlot::Param(2), AttrKind::NoUndef)),
        ("is not a call", |function, names| {
            function.add_call_attr(names.inst("a"), AttrSlot::Return, AttrKind::NoUndef)
        }),
        ("member 1 has the wrong type", |function, _| _ = function.module_mut().const_array(TypeId::I32, (1, true))),
        ("belongs to a function", |function, names| _ = function.module_mut().const_struct([names.value("x")])),
        ("entry block", |function, names| {
            _ = function.module_mut().const_block_address(names.function().id(), names.block("entry"))
        }),
    ];
    for (number, (expected, mistake)) in mistakes.iter().enumerate() {
        on_sample(|function, names| {
            function.erase(names.inst("idle")).unwrap();
            function.set_signature(TypeId::I32, &names.function().params()[..2], false).unwrap();
            remove_unreachable_blocks(function);
            function.module_mut().erase_globals(&[names.global("spare")]).unwrap();
            let before = function.module().to_string();
            let panic = catch_unwind(AssertUnwindSafe(|| mistake(function, names))).expect_err(expected);
            let message =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied()).unwrap();
            assert!(message.contains(expected), "mistake {number}: {message}");
            assert_eq!(function.module().to_string(), before, "mistake {number}");
        });
    }
}

#[test]
fn the_edges_of_a_wide_switch_and_a_wide_phi_are_edited_one_by_one() {
    const ARMS: usize = 30_000;
    let mut graph = vec![(1..=ARMS).collect()];
    graph.extend((0..ARMS).map(|_| vec![ARMS + 1]).chain([Vec::new()]));
    let mut module = Module::new();
    let (id, blocks) = ir_tests::graphs::add_graph(&mut module, "f", &graph);
    let (mut function, entry, arms, join) = (module.edit(id), blocks[0], &blocks[1..=ARMS], blocks[ARMS + 1]);
    let wide = function.at(Position::Start(join)).phi(TypeId::I32, ());
    for &arm in arms {
        let narrow = function.at(Position::Start(arm)).phi(TypeId::I32, [(1, entry)]);
        function.add_incoming(wide, narrow, arm);
    }
    for (index, &arm) in arms.iter().enumerate() {
        function.split_edge(Edge { terminator: function.terminator(entry).unwrap(), index }, "").unwrap();
        function.replace(function.terminator(arm).unwrap(), Unreachable::new());
        function.remove_predecessor(join, arm);
    }
    assert_eq!(function.erase(wide).unwrap().operand_count(), 0);
    ir_core::verify(&module).unwrap();
}

#[test]
fn many_edges_between_two_blocks_are_split_one_by_one() {
    const EDGES: usize = 30_000;
    let mut module = Module::new();
    let (id, blocks) = ir_tests::graphs::add_graph(&mut module, "f", &vec![vec![1; EDGES], Vec::new()]);
    let (mut function, entry, join) = (module.edit(id), blocks[0], blocks[1]);
    for value in [1, 2] {
        let phi = function.at(Position::Start(join)).phi(TypeId::I32, ());
        (0..EDGES).for_each(|_| function.add_incoming(phi, value, entry));
    }
    for index in 0..EDGES {
        function.split_edge(Edge { terminator: function.terminator(entry).unwrap(), index }, "").unwrap();
    }
    assert_eq!(function.phi_entries_from(entry).count(), 0);
    ir_core::verify(&module).unwrap();
}

#[test]
fn an_error_keeps_its_text_after_later_errors_and_on_other_threads() {
    let mut module = Module::parse(
        "define i8 @f(i8 %x) {
           %y = add i8 %x, 1  %z = add i8 %y, 1  br label %exit
         exit:
           ret i8 %z
         }",
    )
    .unwrap();
    let mut function = module.edit(module.definitions()[0]);
    let [y, z] = ["y", "z"].map(|name| function.find_value(name).unwrap().as_inst().unwrap());
    let exit = function.last_block().unwrap();
    let errors = [function.erase(y).unwrap_err(), function.erase_blocks(&[exit]).unwrap_err()];
    function.erase(z).unwrap_err();
    drop(module);

    let texts = std::thread::spawn(move || errors.map(|error| error.to_string())).join().unwrap();
    assert_eq!(texts[0], "%y is still used by %z in @f; replace its uses first");
    assert_eq!(texts[1], "%exit in @f is still a successor of another block, or its address is in use");
}

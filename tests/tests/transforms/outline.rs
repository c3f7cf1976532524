//! Outlining: what is refused, and random control flow. The files of tests/filetests/outline show what is written.

use std::collections::HashMap;

use ir_clone::outline::{OutlineError, OutlineOptions, outline_blocks, outline_loops};
use ir_core::prelude::*;
use ir_core::{MdKey, MdKind};
use ir_tests::checked::{assert_holds, assert_lacks, checked, named, read, text_of};
use ir_tests::graphs::{any_graph, seeded};
use ir_tests::regions::{analyse, block};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::regions_random::program;

const DECLARATIONS: &str = "
    declare void @g()
    declare void @use(ptr)
    declare i32 @personality(...)
    declare i32 @__CxxFrameHandler3(...)
    declare i32 @setjmp(ptr) returns_twice
    declare void @barrier() convergent
    declare swiftcc void @throws(ptr swifterror)";

/// `@f`, whose one loop has this code. `before` is in the entry, and `after` follows the loop.
fn with_loop(properties: &str, before: &str, code: &str, after: &str) -> String {
    format!(
        "define void @f(i1 %c, i32 %n, ptr %p, ...) {properties} {{
         entry:
           {before}
           br label %loop
         loop:
           {code}
           br i1 %c, label %loop, label %done
         done:
           {after}
           ret void
         }}
         {DECLARATIONS}"
    )
}

#[track_caller]
fn assert_loop_stays(text: &str, reason: &str) {
    let mut module = read(text);
    let (before, f) = (module.to_string(), named(&module, "f"));
    let report = outline_loops(&mut module, f, &OutlineOptions::new());
    let [(_, error)] = &report.refusals[..] else { panic!("{report:?}") };
    assert_holds(&error.to_string(), &[reason]);
    assert_eq!(module.to_string(), before);
}

#[track_caller]
fn outlined(text: &str) -> Module {
    let mut module = read(text);
    let f = named(&module, "f");
    assert_eq!(outline_loops(&mut module, f, &OutlineOptions::new()).refusals, []);
    checked(&module);
    module
}

#[track_caller]
fn refusal_of_blocks(text: &str, names: &[&str]) -> OutlineError {
    let mut module = read(text);
    let (before, f) = (module.to_string(), named(&module, "f"));
    let blocks: Vec<BlockId> = names.iter().map(|name| block(&module, name)).collect();
    let error = outline_blocks(&mut module, f, &blocks, &OutlineOptions::new()).unwrap_err();
    assert_eq!(module.to_string(), before);
    error
}

#[test]
fn no_code_leaves_some_functions() {
    for (properties, reason) in [
        ("presplitcoroutine", "`presplitcoroutine`"),
        ("\"aarch64_pstate_sm_body\"", "`aarch64_pstate_sm_body`"),
        ("\"aarch64_new_za\"", "`aarch64_new_za`"),
        ("gc \"shadow-stack\"", "garbage collector"),
    ] {
        assert_loop_stays(&with_loop(properties, "", "", ""), reason);
    }
    assert_loop_stays("define void @f() naked { br label %loop  loop: br label %loop }", "`naked`");
    let chain = "target triple = \"amdgcn--amdpal\" define amdgpu_cs_chain void @f() { br label %l  l: br label %l }";
    assert_loop_stays(chain, "cannot call");
    let asynchronous = "!llvm.module.flags = !{!0}  !0 = !{i32 2, !\"eh-asynch\", i32 1}";
    assert_loop_stays(&(with_loop("personality ptr @__CxxFrameHandler3", "", "", "") + asynchronous), "funclets");
}

#[test]
fn code_that_needs_its_frame_stays() {
    for (before, code, reason) in [
        ("", "call void @llvm.va_start.p0(ptr %p)", "`llvm.va_start.p0`"),
        ("", "%a = call ptr @llvm.frameaddress.p0(i32 0)", "`llvm.frameaddress.p0`"),
        ("", "%a = call ptr @llvm.localaddress()", "`llvm.localaddress`"),
        ("", "%a = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()", "`llvm.amdgcn.kernarg.segment.ptr`"),
        ("", "%a = call i32 @setjmp(ptr %p)", "returns twice"),
        ("", "call void @g() [ \"deopt\"(i32 %n) ]", "deoptimisation"),
        ("%a = alloca inalloca i32", "call void @use(ptr inalloca(i32) %a)", "`inalloca`"),
        ("", "call void asm \"\", \"r,i\"(i32 1, i32 %n)", "needs a constant"),
        ("%e = alloca swifterror ptr  store ptr null, ptr %e", "call swiftcc void @throws(ptr swifterror %e)", "token"),
    ] {
        assert_loop_stays(&with_loop("", before, code, ""), reason);
    }
    outlined(&with_loop("", "", "%a = call i32 asm \"\", \"=r,i,r,~{cc}\"(i32 1, i32 %n)", ""));
}

#[test]
fn convergent_code_moves_unless_tokens_control_it() {
    let module = outlined(&with_loop("convergent", "", "call void @barrier()", ""));
    assert!(module.function(named(&module, "f.outlined")).attrs(AttrSlot::Function).has(AttrKind::Convergent));

    let entry = "%t = call token @llvm.experimental.convergence.entry()";
    let heart = "%u = call token @llvm.experimental.convergence.loop() [ \"convergencectrl\"(token %t) ]";
    assert_loop_stays(&with_loop("convergent", entry, heart, ""), "control of a token");
    // The call is not convergent, so it needs no token.
    outlined(&with_loop("convergent", entry, "call void @g()", ""));
}

#[test]
fn the_stack_must_be_restored_inside() {
    let save = "%s = call ptr @llvm.stacksave.p0()";
    let grow = "%a = alloca i8, i32 %n  call void @use(ptr %a)";
    let restore = "call void @llvm.stackrestore.p0(ptr %s)";
    outlined(&with_loop("", "", &format!("{save} {grow} {restore}"), ""));
    outlined(&with_loop("", "", "%a = alloca i8, i32 %n  store i8 0, ptr %a", ""));
    let through_slot = format!("{save} store ptr %s, ptr %slot {grow} %t = load ptr, ptr %slot");
    let through_slot = through_slot + " call void @llvm.stackrestore.p0(ptr %t)";
    outlined(&with_loop("", "%slot = alloca ptr", &through_slot, ""));

    assert_loop_stays(&with_loop("", "", grow, ""), "stack pointer");
    assert_loop_stays(&with_loop("", save, restore, ""), "stack pointer");
    assert_loop_stays(&with_loop("", "", &format!("{save} {grow} {restore}"), restore), "stack pointer");
    assert_loop_stays(&with_loop("", "%slot = alloca ptr", &through_slot, "%u = load ptr, ptr %slot"), "stack pointer");
}

#[test]
fn some_exceptions_cannot_cross() {
    let invoke = "invoke void @g() to label %next unwind label %pad";
    let funclet = format!("{invoke} pad: %t = cleanuppad within none [] cleanupret from %t unwind to caller next:");
    assert_loop_stays(&with_loop("personality ptr @__CxxFrameHandler3", "", &funclet, ""), "funclets");
    let token = format!("{invoke} pad: %t = landingpad token cleanup unreachable next:");
    assert_loop_stays(&with_loop("personality ptr @personality", "", &token, ""), "a pointer and a selector");
    let in_flight = format!(
        "{invoke} pad: %e = landingpad {{ ptr, i32 }} cleanup catch ptr @g  br i1 %c, label %next, label %out
         out: resume {{ ptr, i32 }} %e  next:"
    );
    assert_loop_stays(&with_loop("personality ptr @personality", "", &in_flight, ""), "may be resumed outside");
    outlined(&with_loop("personality ptr @personality", "", &in_flight.replace("cleanup", ""), ""));
}

#[test]
fn a_scalable_vector_crosses_only_by_value() {
    let text = with_loop(
        "",
        "%v = load <vscale x 4 x i32>, ptr %p",
        "%w = mul <vscale x 4 x i32> %v, %v",
        "store <vscale x 4 x i32> %w, ptr %p",
    );
    assert_holds(&outlined(&text).to_string(), &["define internal <vscale x 4 x i32> @f.outlined(<vscale x 4 x i32>"]);
    let mut module = read(&text);
    let f = named(&module, "f");
    let report = outline_loops(&mut module, f, &OutlineOptions::new().struct_inputs(true));
    assert!(matches!(report.refusals[..], [(_, OutlineError::CannotStore(_))]));
}

#[test]
fn blocks_need_one_plain_entry() {
    let text = "
        @address = global ptr blockaddress(@f, %taken)
        define tailcc void @f(i1 %c) personality ptr @f {
        entry:  br i1 %c, label %left, label %right
        left:   br label %taken
        taken:  invoke tailcc void @f(i1 %c) to label %hint unwind label %pad
        hint:   tail call tailcc void @f(i1 %c)  ret void
        right:  musttail call tailcc void @f(i1 %c)  ret void
        pad:    %e = landingpad { ptr, i32 } cleanup  unreachable
        dead:   ret void
        }";
    assert_eq!(refusal_of_blocks(text, &[]), OutlineError::Empty);
    assert!(matches!(refusal_of_blocks(text, &["left", "right"]), OutlineError::SecondEntry(_)));
    assert!(matches!(refusal_of_blocks(text, &["left", "taken"]), OutlineError::BlockAddress(_)));
    assert!(matches!(refusal_of_blocks(text, &["pad"]), OutlineError::ExceptionPad(_)));
    assert!(matches!(refusal_of_blocks(text, &["dead"]), OutlineError::Unreachable(_)));
    assert_holds(&refusal_of_blocks(text, &["hint"]).to_string(), &["guarantees"]);
    // The entry block and the `ret` are split off before the call is met, and that is undone.
    assert_holds(&refusal_of_blocks(text, &["entry", "right"]).to_string(), &["`musttail`"]);
}

#[test]
fn a_slot_stays_if_the_loop_may_be_entered_again() {
    let count = "%old = load volatile i32, ptr %slot  store volatile i32 %n, ptr %slot";
    let has_slot = |text: &str| text_of(&outlined(text), "f").contains("%slot = alloca");
    assert!(!has_slot(&with_loop("", "%slot = alloca i32", count, "")));
    assert!(has_slot(&with_loop("", "%slot = alloca i32  %r = call i32 @setjmp(ptr %p)", count, "")));
    let irreducible = "%slot = alloca i32  br i1 %c, label %again, label %done  again:";
    assert!(has_slot(&with_loop("", irreducible, count, "br i1 %c, label %again, label %end  end:")));
}

#[test]
fn a_marker_on_any_pointer_takes_all_markers_with_it() {
    let text = with_loop(
        "",
        "%a = alloca i32  %b = alloca i32  %either = select i1 %c, ptr %a, ptr %b
         call void @llvm.lifetime.start.p0(i64 4, ptr %a)",
        "call void @llvm.lifetime.end.p0(i64 4, ptr %either)  call void @llvm.lifetime.start.p0(i64 4, ptr %either)",
        "call void @use(ptr %a)",
    );
    let declarations = "declare void @llvm.lifetime.start.p0(i64, ptr)  declare void @llvm.lifetime.end.p0(i64, ptr)";
    assert_lacks(&outlined(&(text + declarations)).to_string(), &["call void @llvm.lifetime"]);
}

#[test]
fn a_call_in_a_funclet_names_it() {
    let module = outlined(&format!(
        "define void @f(i1 %c) personality ptr @__CxxFrameHandler3 {{
         entry:  invoke void @g() to label %done unwind label %pad
         pad:    %t = cleanuppad within none []  br label %loop
         loop:   br i1 %c, label %loop, label %end
         end:    cleanupret from %t unwind to caller
         done:   ret void
         }} {DECLARATIONS}"
    ));
    assert_holds(&text_of(&module, "f"), &["call void @f.outlined(i1 %c) [ \"funclet\"(token %t) ]"]);
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "rt.invoke", class = terminator, effects(), syntax = "{call} to {normal} unwind {unwind}")]
struct RtInvoke {
    call: CallBase,
    normal: Successor,
    #[inst(unwind)]
    unwind: Successor,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "rt.return", class = terminator, returns(value), pure)]
struct RtReturn {
    value: Value,
}

#[test]
fn the_text_grows_with_the_results_and_not_with_their_square() {
    let bytes = |count: usize| {
        let code: String = (0..count).map(|n| format!("%v{n} = add i32 %n, {n}\n")).collect();
        let after: String = (0..count).map(|n| format!("store i32 %v{n}, ptr %p\n")).collect();
        outlined(&with_loop("", "", &code, &after)).to_string().len()
    };
    assert!(bytes(1000) < 12 * bytes(100));
}

#[test]
fn many_loops_get_only_the_lexical_blocks_that_they_need() {
    // Each loop is one block deeper than the last, and uses a variable of the second block, and one of a side branch.
    let mut text = "define void @f(i32 %n, i1 %c) !dbg !3 {
        #dbg_value(i32 %n, !DILocalVariable(name: \"n\", scope: !101), !DIExpression(), !DILocation(scope: !101))
        #dbg_value(i1 %c, !DILocalVariable(name: \"c\", scope: !4), !DIExpression(), !DILocation(scope: !4))
        br label %loop3\n"
        .to_owned();
    for n in 3..30 {
        text += &format!(
            "loop{n}: %v{n} = add i32 %n, 1, !dbg !DILocation(line: 1, scope: !{})
             br i1 %c, label %loop{n}, label %loop{}\n",
            100 + n,
            n + 1
        );
    }
    text += "loop30: ret void }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
        !1 = !DIFile(filename: \"f.c\", directory: \"/\")
        !2 = !{i32 2, !\"Debug Info Version\", i32 3}
        !3 = distinct !DISubprogram(name: \"f\", type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
        !4 = distinct !DILexicalBlock(scope: !102, file: !1, line: 99)\n";
    for n in 0..30 {
        let parent = if n == 0 { 3 } else { 99 + n };
        text += &format!("!{} = distinct !DILexicalBlock(scope: !{parent}, file: !1, line: {n})\n", 100 + n);
    }

    let module = outlined(&text);
    let functions = module.definitions();
    assert_eq!(functions.len(), 28);
    for (n, &id) in (3..).zip(&functions[1..]) {
        let function = module.function(id);
        let locations =
            function.blocks().flat_map(|it| function.block_items(it)).filter_map(|it| function.location(it));
        let lines_around = |location| {
            let scopes = std::iter::successors(Some(module.node(location)), |node| node.child(MdKey::Scope));
            let blocks = scopes.filter(|scope| scope.kind() == MdKind::LexicalBlock);
            blocks.map(|block| block.int(MdKey::Line).unwrap()).collect::<Vec<_>>()
        };
        let chains: Vec<_> = locations.map(lines_around).filter(|chain| !chain.is_empty()).collect();
        assert_eq!(chains, [vec![1], vec![99, 1], vec![n, 1]]);
    }
}

#[test]
fn a_users_instructions_move_by_their_roles() {
    let mut set = InstSet::new();
    set.add_all([Opcode::of::<RtInvoke>(), Opcode::of::<RtReturn>()]).unwrap();
    let text = "
        declare i32 @g(i32)
        define i32 @f(i32 %n) personality ptr @g {
        entry:  %x = rt.invoke i32 @g(i32 %n) to label %done unwind label %pad
        done:   rt.return i32 %x
        pad:    %e = landingpad { ptr, i32 } cleanup  resume { ptr, i32 } %e
        }";
    let mut module = Module::parse_with(text, &set).unwrap();
    let (f, blocks) = (named(&module, "f"), [block(&module, "entry"), block(&module, "done")]);
    outline_blocks(&mut module, f, &blocks, &OutlineOptions::new()).unwrap();
    ir_core::verify(&module).unwrap();
    assert_holds(&text_of(&module, "f"), &["= invoke i32 @f.outlined(i32 %n, ptr", "rt.return i32 %x"]);
    assert_holds(&text_of(&module, "f.outlined"), &["%x = rt.invoke i32 @g(i32 %n)", "store i32 %x", "resume"]);
}

/// An integer, a struct of them, or the address of a field of a slot.
#[derive(Clone, Debug)]
enum Datum {
    Poison,
    Int(u32),
    Struct(HashMap<u32, u32>),
    Field(usize, u32),
}

/// Runs what [`program`] and outlining write, until `@see` has been shown 60 values.
#[derive(Default)]
struct Machine {
    seen: Vec<u32>,
    slots: usize,
    memory: HashMap<(usize, u32), Datum>,
}

impl Machine {
    fn trace(module: &Module, seed: u32) -> Vec<u32> {
        let mut machine = Self::default();
        machine.run(module.function(named(module, "f")), vec![Datum::Int(seed)]);
        machine.seen
    }

    /// `None` once it has seen enough.
    fn run(&mut self, function: FunctionRef<'_>, args: Vec<Datum>) -> Option<Datum> {
        let module = function.module();
        let mut values: HashMap<Value, Datum> = function.params().iter().map(|&it| it.into()).zip(args).collect();
        let read = |values: &HashMap<Value, Datum>, value: Value| match module.integer(value) {
            Some(known) => Datum::Int(known.to_u64().unwrap() as u32),
            None if value.is_constant() => Datum::Poison,
            None => values[&value].clone(),
        };
        let (mut from, mut block) = (function.entry(), function.entry());
        loop {
            let phis = function.phis(block).map(|(id, phi)| (id.into(), read(&values, phi.value_from(from).unwrap())));
            values.extend(phis.collect::<Vec<_>>());
            from = block;
            for id in function.block_insts(from).filter(|&id| function.get::<Phi>(id).is_none()) {
                let inst = function.inst(id);
                let operands: Vec<Datum> = inst.operands().map(|operand| read(&values, operand)).collect();
                let successor = |index| inst.successors().nth(index).unwrap();
                let result = match (inst, &operands[..]) {
                    (Inst::Add(_), &[Datum::Int(x), Datum::Int(y)]) => Datum::Int(x.wrapping_add(y)),
                    (Inst::Mul(_), &[Datum::Int(x), Datum::Int(y)]) => Datum::Int(x.wrapping_mul(y)),
                    (Inst::URem(_), &[Datum::Int(x), Datum::Int(y)]) => Datum::Int(x % y),
                    (Inst::Alloca(_), _) => {
                        self.slots += 1;
                        Datum::Field(self.slots, 0)
                    }
                    (Inst::GetElementPtr(_), &[Datum::Field(slot, 0), _, Datum::Int(at)]) => Datum::Field(slot, at),
                    (Inst::Load(_), &[Datum::Field(slot, at)]) => {
                        self.memory.get(&(slot, at)).cloned().unwrap_or(Datum::Poison)
                    }
                    (Inst::Store(_), [value, Datum::Field(slot, at)]) => {
                        self.memory.insert((*slot, *at), value.clone());
                        continue;
                    }
                    (Inst::InsertValue(insert), [whole, member]) => {
                        let mut members = if let Datum::Struct(it) = whole { it.clone() } else { HashMap::new() };
                        if let Datum::Int(member) = *member {
                            members.insert(insert.indices[0], member);
                        }
                        Datum::Struct(members)
                    }
                    (Inst::ExtractValue(extract), [Datum::Struct(members)]) => {
                        members.get(&extract.indices[0]).map_or(Datum::Poison, |&member| Datum::Int(member))
                    }
                    (Inst::ExtractValue(_), [Datum::Poison]) => Datum::Poison,
                    (Inst::Call(_), [.., Datum::Field(slot, _)]) if inst.is_intrinsic_call(module) => {
                        self.memory.retain(|(other, _), _| other != slot);
                        continue;
                    }
                    (Inst::Call(_), [_, args @ ..]) => match (module.function(function.callee(id).unwrap()), args) {
                        (see, &[Datum::Int(shown)]) if see.is_declaration() => {
                            self.seen.push(shown);
                            if self.seen.len() == 60 {
                                return None;
                            }
                            continue;
                        }
                        (callee, _) => self.run(callee, args.to_vec())?,
                    },
                    (Inst::Ret(_), _) => return Some(operands.first().cloned().unwrap_or(Datum::Poison)),
                    (Inst::Br(_), [] | [Datum::Int(_)]) => {
                        block = successor(usize::from(matches!(operands[..], [Datum::Int(0)])));
                        continue;
                    }
                    (Inst::Switch(_), [Datum::Int(value), cases @ ..]) => {
                        let case = cases.iter().position(|case| matches!(case, Datum::Int(it) if it == value));
                        block = successor(case.map_or(0, |case| case + 1));
                        continue;
                    }
                    other => panic!("cannot run {other:?}"),
                };
                values.insert(id.into(), result);
            }
        }
    }
}

/// A block, and those of the blocks that it dominates which have all their predecessors among the chosen.
fn region_at(module: &Module, header: Index, size: usize) -> Vec<BlockId> {
    let function = module.function(named(module, "f"));
    let (tree, _) = analyse(&function);
    let reachable: Vec<BlockId> = tree.preorder().collect();
    let header = *header.get(&reachable);
    let mut blocks: Vec<BlockId> = reachable.into_iter().filter(|&it| tree.dominates(header, it)).take(size).collect();
    loop {
        let is_entered =
            |&block: &BlockId| block != header && function.predecessors(block).any(|it| !blocks.contains(&it));
        let Some(index) = blocks.iter().position(is_entered) else { return blocks };
        blocks.remove(index);
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn outlined_loops_compute_the_same(graph in any_graph(24), struct_inputs: bool, seed: u32) {
        let mut module = program(&graph);
        let (expected, f) = (Machine::trace(&module, seed), named(&module, "f"));
        let report = outline_loops(&mut module, f, &OutlineOptions::new().struct_inputs(struct_inputs));
        checked(&module);
        prop_assert_eq!(Machine::trace(&module, seed), expected);
        prop_assert_eq!(report.refusals, []);
        prop_assert!(analyse(&module.function(f)).1.is_empty());
    }

    #[test]
    fn outlined_blocks_compute_the_same(graph in any_graph(24), header: Index, size in 1..24usize, struct_inputs: bool, seed: u32) {
        let mut module = program(&graph);
        let (expected, f) = (Machine::trace(&module, seed), named(&module, "f"));
        let blocks = region_at(&module, header, size);
        outline_blocks(&mut module, f, &blocks, &OutlineOptions::new().struct_inputs(struct_inputs)).unwrap();
        checked(&module);
        prop_assert_eq!(Machine::trace(&module, seed), expected);
    }
}

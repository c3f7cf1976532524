//! `mem2reg`, `simplify` and `dce` on random functions, against an interpreter.

use std::collections::HashMap;
use std::fmt::Write;

use ir_core::passes::{Erasable, eliminate_dead_code, eliminate_dead_globals, promote_allocas, simplify};
use ir_core::prelude::*;
use ir_tests::checked::read;
use ir_tests::graphs::{Graph, any_graph, seeded};
use ir_tests::random_module::any_module;
use proptest::collection::vec;
use proptest::prelude::*;

const SLOTS: u8 = 4;
const PASSES: [fn(&mut FunctionMut<'_>); 3] =
    [|it| _ = promote_allocas(it), |it| _ = simplify(it), |it| _ = eliminate_dead_code(it)];

/// What a block does: a kind of step, and two slots or numbers.
type Step = (u8, u8, u8);

fn any_steps() -> impl Strategy<Value = Vec<(Vec<Step>, u8)>> {
    vec((prop_oneof![Just(Vec::new()), vec((0..6u8, 0..SLOTS, 0..SLOTS), 1..4)], 0..2 * SLOTS), 24)
}

/// Each block has its steps, and then branches on a slot or on the input.
fn program(graph: &Graph, blocks: &[(Vec<Step>, u8)]) -> String {
    let mut text = String::from("declare i8 @input()\ndeclare void @output(i8)\ndefine void @f() {\n");
    for (b, (targets, (steps, selector))) in graph.iter().zip(blocks).enumerate() {
        writeln!(text, "b{b}:").unwrap();
        (0..SLOTS).filter(|_| b == 0).for_each(|slot| writeln!(text, "%s{slot} = alloca i8").unwrap());
        for (n, &(kind, to, from)) in steps.iter().enumerate() {
            let (v, store) = (format!("%v{b}.{n}"), |value: &str| format!("store i8 {value}, ptr %s{to}"));
            let load = format!("{v} = load i8, ptr %s{from}");
            text += &match kind {
                0 | 1 => store(&from.to_string()),
                2 => format!("{load}\n{}", store(&v)),
                3 => format!("{load}\n{v}.next = add i8 {v}, 1\n{}", store(&format!("{v}.next"))),
                _ => format!("{load}\ncall void @output(i8 {v})"),
            };
            text.push('\n');
        }
        let source = if *selector < SLOTS { format!("load i8, ptr %s{selector}") } else { "call i8 @input()".into() };
        let cases = targets.iter().skip(1).zip(0..).map(|(to, case)| format!("i8 {case}, label %b{to} "));
        text += &match targets[..] {
            [] => "ret void\n".into(),
            [only] => format!("br label %b{only}\n"),
            [yes, no] => {
                format!("%x{b} = {source}\n%c{b} = trunc i8 %x{b} to i1\nbr i1 %c{b}, label %b{yes}, label %b{no}\n")
            }
            [first, ..] => {
                format!("%x{b} = {source}\nswitch i8 %x{b}, label %b{first} [{}]\n", cases.collect::<String>())
            }
        };
    }
    text + "}"
}

/// The first outputs of a run, of which `None` is undefined, and whether it got to return. It ends at a branch on
/// what is undefined.
fn run(function: FunctionRef<'_>, mut seed: u32, blocks: usize) -> (Vec<Option<u64>>, bool) {
    let (mut values, mut outputs) = (HashMap::<Value, Option<u64>>::new(), Vec::new());
    let (mut from, mut block) = (function.entry(), function.entry());
    let get = |values: &HashMap<_, _>, value| match function.module().integer(value) {
        Some(number) => number.to_u64(),
        None => values.get(&value).copied().flatten(),
    };
    for _ in 0..blocks {
        let phis = function.phis(block).map(|(id, phi)| (id.into(), get(&values, phi.value_from(from).unwrap())));
        values.extend(phis.collect::<Vec<(Value, _)>>());
        from = block;
        for id in function.block_insts(from) {
            let inst = function.inst(id);
            let operand = |index| get(&values, inst.operand(index).unwrap());
            let (place, value) = match inst {
                Inst::Load(_) => (id.into(), operand(0)),
                Inst::Store(store) => (store.ptr, operand(0)),
                Inst::Add(_) => (id.into(), operand(0).map(|number| (number + 1) % 256)),
                Inst::Trunc(_) => (id.into(), operand(0).map(|number| number % 2)),
                Inst::Call(call) => {
                    outputs.extend((!call.args.is_empty()).then(|| operand(1)));
                    seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
                    (id.into(), Some(u64::from(seed >> 16) % 4))
                }
                Inst::Ret(_) => return (outputs, true),
                Inst::Br(_) | Inst::Switch(_) => {
                    let index = match (inst, inst.operand(0).map(|selector| get(&values, selector))) {
                        (_, None) => 0,
                        (_, Some(None)) => return (outputs, false),
                        (Inst::Br(_), Some(Some(test))) => 1 - test,
                        (_, Some(Some(case))) => case + 1,
                    };
                    block = inst.successors().nth(index as usize).or(inst.successors().next()).unwrap();
                    continue;
                }
                _ => continue,
            };
            values.insert(place, value);
        }
    }
    (outputs, false)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn each_pass_keeps_what_a_function_prints(graph in any_graph(24), steps in any_steps()) {
        let mut module = read(&program(&graph, &steps));
        let id = module.definitions()[0];
        let expected = [1, 2, 3].map(|seed| (seed, run(module.function(id), seed, 60)));
        for pass in PASSES {
            pass(&mut module.edit(id));
            ir_core::verify(&module).unwrap();
            for (seed, (wanted, returns)) in &expected {
                // No pass adds a block, so the run gets at least as far.
                let (outputs, has_returned) = run(module.function(id), *seed, 60);
                prop_assert!(outputs.len() >= wanted.len(), "{module}");
                prop_assert!(!returns || has_returned && outputs.len() == wanted.len(), "{module}");
                prop_assert!(wanted.iter().zip(outputs).all(|(old, new)| old.is_none() || *old == new), "{module}");
            }
        }
        let function = module.function(id);
        prop_assert!(function.insts().all(|inst| function.get::<Alloca>(inst).is_none() && !function.is_trivially_dead(inst)));
    }

    #[test]
    fn promoting_keeps_the_uses_right_with_or_without_an_index(graph in any_graph(24), steps in any_steps()) {
        let texts = [false, true].map(|is_indexed| {
            let mut module = read(&program(&graph, &steps));
            let (id, input) = (module.definitions()[0], module.find_function("input").unwrap());
            // The uses of a global are never searched for.
            is_indexed.then(|| module.function(id).uses(input).count());
            promote_allocas(&mut module.edit(id));
            let function = module.function(id);
            for inst in function.insts() {
                let operands = function.insts().flat_map(|user| function.inst(user).operands());
                assert_eq!(function.uses(inst).count(), operands.filter(|&operand| operand == inst).count());
            }
            module.to_string()
        });
        prop_assert_eq!(&texts[0], &texts[1]);
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_module_stays_valid(mut module in any_module(), first in 0..PASSES.len()) {
        for pass in PASSES.iter().cycle().skip(first).take(PASSES.len()) {
            module.definitions().into_iter().for_each(|id| pass(&mut module.edit(id)));
            ir_core::verify(&module).unwrap();
        }
        eliminate_dead_globals(&mut module, Erasable::Discardable);
        read(&module.to_string());
    }
}

/// The small program has most of C's control flow.
#[cfg(feature = "llvm")]
#[test]
fn no_more_is_left_than_llvm_leaves() {
    use ir_tests::llvm::{build_and_run, tool};

    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/passes/calculator.c");
    let text =
        tool("clang-22", &["-O0", "-g", "-Xclang", "-disable-O0-optnone", "-S", "-emit-llvm", source, "-o-"], "");
    let by_llvm = |passes: &str| read(&tool("opt-22", &["-S", &format!("-passes={passes}")], &text));
    let allocas = |module: &Module| module.functions().map(|it| it.insts_of::<Alloca>().count()).sum::<usize>();
    let insts = |module: &Module| module.functions().map(|it| it.inst_count()).sum::<usize>();

    let mut module = read(&text);
    let functions = module.definitions();
    functions.iter().for_each(|&id| _ = promote_allocas(&mut module.edit(id)));
    let theirs = by_llvm("mem2reg");
    assert!(allocas(&module) <= allocas(&theirs) && insts(&module) <= insts(&theirs), "{module}");

    functions.iter().for_each(|&id| PASSES[1..].iter().for_each(|pass| pass(&mut module.edit(id))));
    eliminate_dead_globals(&mut module, Erasable::Local);
    let (ours, theirs) = (insts(&module), insts(&by_llvm("function(mem2reg,sccp,simplifycfg,adce),globaldce")));
    assert!(100 * ours <= 103 * theirs, "{ours} instructions against {theirs}");
    assert_eq!(build_and_run(&[&module.to_string()], "-O0"), build_and_run(&[&text], "-O0"));
}

//! Random edits leave the value, edge and global use indexes equal to a fresh scan.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ir_core::passes::remove_unreachable_blocks;
use ir_core::prelude::*;
use ir_core::{DebugRecord, Edge, GlobalOperand, GlobalUse, Item, MdId, MdOperand, MdOperandId, RecordKind, Use, User};
use ir_tests::graphs::{Graph, add_graph, any_graph, seeded};
use proptest::collection::vec;
use proptest::prelude::*;

/// A module, and those of its parts that no walk finds.
struct World {
    module: Module,
    functions: [FunctionId; 2],
    md_operands: Vec<(FunctionId, MdOperandId)>,
    nodes: Vec<MdId>,
}

/// Turns the numbers of one step into choices.
struct Dice(std::vec::IntoIter<usize>);

impl Dice {
    fn pick<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let choices: Vec<T> = choices.into_iter().collect();
        let index = self.0.next().unwrap().checked_rem(choices.len())?;
        choices.into_iter().nth(index)
    }
}

const EDIT_COUNT: usize = 30;

impl World {
    fn new(graph: &Graph) -> Self {
        let mut module = Module::new();
        let functions = ["f", "g"].map(|name| add_graph(&mut module, name, graph).0);
        module.add_variable("", TypeId::PTR, None).unwrap();
        Self {
            nodes: vec![module.intern_tuple([Value::from(functions[0])])],
            module,
            functions,
            md_operands: Vec::new(),
        }
    }

    /// A global, or an expression or two around one.
    fn constant(&mut self, dice: &mut Dice) -> Value {
        let mut value = dice.pick(self.module.globals()).unwrap().id().into();
        for _ in 0..dice.pick(0..3).unwrap() {
            let step = GetElementPtr::new(TypeId::I8, value, [self.module.const_int(TypeId::I64, 1)].into());
            value = self.module.intern_constant(TypeId::PTR, Constant::Expr(ir_core::ConstExpr::new(step).into()));
        }
        value
    }

    /// `None` if the edit has nothing to work on, or is refused.
    fn edit(&mut self, kind: usize, dice: &mut Dice) -> Option<()> {
        let (id, constant, node) = (dice.pick(self.functions)?, self.constant(dice), *dice.pick(&self.nodes)?);
        let global = dice.pick(self.module.globals())?.id();
        let is_variable = self.module.as_function(global).is_none();
        let mut function = self.module.edit(id);
        let pointers: Vec<InstId> = function.insts().filter(|&inst| function.type_of(inst) == TypeId::PTR).collect();
        let [a, b] =
            [(); 2].map(|()| dice.pick(pointers.iter().map(|&inst| inst.into()).chain([constant, constant])).unwrap());
        let (block, other_block) = (dice.pick(function.blocks())?, dice.pick(function.blocks())?);
        let ordinary = dice.pick(function.block_insts(block).filter(|&inst| function.get::<Phi>(inst).is_none()))?;
        let (here, pointer) = (Position::before(ordinary), dice.pick(pointers));
        let phi = dice.pick(function.insts_of::<Phi>().map(|(phi, _)| phi));
        let call = dice.pick(function.insts_of::<Call>().map(|(call, _)| call));
        let edge = dice.pick(function.edges_to(block));
        let records = function.blocks().flat_map(|block| function.block_items(block));
        let record =
            dice.pick(records.filter_map(|item| if let Item::Record(record) = item { Some(record) } else { None }));
        let variadic = function.module_mut().variadic_function_type(TypeId::PTR, &[]);
        match kind {
            0 => _ = function.at(here).select(true, a, b),
            1 => _ = function.at(here).call(variadic, constant, (a, b, a)),
            2 => _ = function.at(Position::Start(block)).phi(TypeId::PTR, [(a, other_block), (b, block)]),
            3 => function.add_incoming(phi?, a, other_block),
            4 => function.remove_predecessor(function.block_of(phi?), other_block),
            5 => function.retain_incoming(phi?, |entry| entry.block.0 != block),
            6 => function.replace_block_in_phis(block, other_block),
            7 => function.set_use(dice.pick(function.uses(a))?, b),
            8 => function.replace_all_uses(a, b),
            9 => function.replace_uses_where(a, b, |_, site| site.index % 2 == 0),
            10 => _ = function.erase(pointer?).ok()?,
            11 => function.replace_and_erase(pointer.filter(|&pointer| b != pointer)?, b),
            12 => function.erase_all(&[pointer?, call?]).ok()?,
            13 => function.edit(call?, |call: &mut Call| call.args.insert(0, a))?,
            14 => _ = function.replace(call?, Freeze::new(a)),
            15 => function.move_to(call?, here),
            16 => _ = function.split_block(here, ""),
            17 => _ = function.split_edge(edge?, "").ok()?,
            18 => function.set_successor(edge?, other_block),
            19 => function.erase_blocks(&[block, other_block]).ok()?,
            20 => {
                let tail = function.split_off(here, "");
                function.merge_blocks(block, tail).unwrap();
            }
            21 => {
                let value = MdOperand::ArgList([a, b].into());
                let record = DebugRecord::variable(RecordKind::Value, value, node, node);
                function.insert_record(here, record, node);
            }
            22 => function.erase_record(record?),
            23 => {
                let operand = function.add_md_operand(MdOperand::Value(a));
                function.at(here).call(variadic, b, [operand]);
                self.md_operands.push((id, operand));
            }
            24 => _ = self.module.add_variable("", TypeId::PTR, Some(constant)).unwrap(),
            25 => self.module.set_global_operand(is_variable.then_some(global)?, GlobalOperand::Target, Some(constant)),
            26 => self.module.replace_global_uses(global, constant),
            27 => self.module.erase_globals(&[is_variable.then_some(global)?]).ok()?,
            28 => self.nodes.push(self.module.distinct_node(ir_core::MdKind::Tuple, &[constant.into(), node.into()])),
            _ => {
                let reachable = ir_core::analysis::Cfg::new(&function);
                let is_dead = |inst: &InstId| !reachable.is_reachable(function.block_of(*inst));
                // These edits heed no dominance, so live code may use dead results.
                for dead in function.insts().filter(is_dead).filter(|&inst| function.is_used(inst)).collect::<Vec<_>>()
                {
                    function.replace_all_uses(dead, constant);
                }
                (remove_unreachable_blocks(&mut function) > 0).then_some(())?
            }
        }
        Some(())
    }

    /// Every operand of a function, found by walking it.
    fn scan(&self, function: FunctionRef<'_>) -> Vec<(Use, Value)> {
        let mut found = Vec::new();
        let mut note = |user, operands: Vec<Value>| {
            found.extend(operands.into_iter().enumerate().map(|(index, value)| (Use { user, index }, value)));
        };
        for item in function.blocks().flat_map(|block| function.block_items(block)) {
            match item {
                Item::Inst(inst) => note(User::Inst(inst), function.inst(inst).operands().collect()),
                Item::Record(record) => match function.record(record) {
                    DebugRecord::Variable { value: MdOperand::ArgList(values), .. } => {
                        note(User::Record(record), values.to_vec())
                    }
                    other => panic!("no edit makes {other:?}"),
                },
            }
        }
        for &(_, operand) in self.md_operands.iter().filter(|(owner, _)| *owner == function.id()) {
            let MdOperand::Value(value) = function.md_operand(operand) else { panic!("no edit makes that") };
            note(User::Metadata(operand), vec![*value]);
        }
        found
    }

    /// Asks the body itself, whose indexes follow the edits, and a copy, which has none and so searches.
    fn check_body(&self, function: FunctionRef<'_>) {
        struct Same;
        impl ir_core::Mapper for Same {}
        let bodies = || [Cow::Borrowed(function.body()), Cow::Owned(function.body().remap_clone(&mut Same))];
        let operands = self.scan(function);
        let values = function.insts().map(Value::from).chain(self.module.globals().map(|global| global.id().into()));
        for value in values.chain(operands.iter().map(|&(_, value)| value)).collect::<HashSet<_>>() {
            assert!(value.as_inst().is_none_or(|inst| function.has_inst(inst)), "{value:?} dangles");
            let expected = operands.iter().filter(|(_, held)| *held == value).map(|&(site, _)| site);
            bodies().iter().for_each(|body| assert_same(body.uses(value), expected.clone()));
        }
        for block in function.blocks() {
            let edges = function.insts().flat_map(|terminator| {
                let targets = function.body().inst(terminator).successors().enumerate();
                targets.filter(|&(_, to)| to == block).map(move |(index, _)| Edge { terminator, index })
            });
            bodies().iter().for_each(|body| assert_same(body.edges_to(block), edges.clone()));
            let entries = function.insts_of::<Phi>().flat_map(|(id, phi)| {
                (0..phi.incoming.len())
                    .filter(|&index| phi.incoming[index].block.0 == block)
                    .map(move |index| (id, index))
            });
            bodies().iter().for_each(|body| assert_same(body.phi_entries_from(block), entries.clone()));
            assert!(function.block_items(block).all(|item| function.block_of(item) == block));
        }
        assert_eq!(
            (function.inst_count(), function.block_count()),
            (function.insts().count(), function.blocks().count())
        );
    }

    fn innermost_global(&self, value: Value) -> Option<GlobalId> {
        let Some(Constant::Expr(expr)) = self.module.constant(value) else { return value.as_global() };
        self.innermost_global(expr.inst.operand(0)?)
    }

    fn check_globals(&self) {
        let mut found: Vec<(Value, GlobalUse)> = Vec::new();
        for body in self.module.functions() {
            let function = body.id();
            found.extend(self.scan(body).into_iter().map(|(site, holds)| match site.user {
                User::Inst(inst)
                    if site.index == 0 && holds.as_global().is_some() && body.get::<Call>(inst).is_some() =>
                {
                    (holds, GlobalUse::Call { function, inst })
                }
                _ => (holds, GlobalUse::Operand { function, site, holds }),
            }));
        }
        for global in self.module.globals() {
            let user = global.id();
            found.extend(global.operands().map(|(operand, holds)| (holds, GlobalUse::Global { user, operand, holds })));
        }
        for &node in &self.nodes {
            let holds = self.module.node(node).operand(0).unwrap().as_constant().unwrap();
            found.push((holds, GlobalUse::Node { node, index: 0, holds }));
        }
        let mut by_global: HashMap<GlobalId, Vec<GlobalUse>> = HashMap::new();
        for (global, site) in found.into_iter().filter_map(|(holds, site)| Some((self.innermost_global(holds)?, site)))
        {
            by_global.entry(global).or_default().push(site);
        }
        for global in self.module.globals().map(|global| global.id()) {
            assert_same(self.module.global_uses(global), by_global.remove(&global).unwrap_or_default());
        }
        assert!(by_global.is_empty(), "erased globals are still used: {by_global:?}");
    }
}

/// The same items, as often, in any order.
#[track_caller]
fn assert_same<T: std::fmt::Debug>(indexed: impl IntoIterator<Item = T>, scanned: impl IntoIterator<Item = T>) {
    let sorted = |items: Vec<T>| {
        let mut items: Vec<String> = items.iter().map(|item| format!("{item:?}")).collect();
        items.sort();
        items
    };
    assert_eq!(sorted(indexed.into_iter().collect()), sorted(scanned.into_iter().collect()));
}

#[test]
fn random_edits_leave_every_index_equal_to_a_scan() {
    let applied = std::cell::RefCell::new([0; EDIT_COUNT]);
    // Low numbers add things, and come twice as often. Checks start late in some runs, as the indexes do then.
    let steps = vec((prop_oneof![0..4usize, 0..EDIT_COUNT, 0..EDIT_COUNT], vec(0..1000usize, 16)), 80);
    proptest!(seeded(60), |(graph in any_graph(6), steps in steps, unchecked in 0..20usize)| {
        let mut world = World::new(&graph);
        for (number, (kind, numbers)) in steps.into_iter().enumerate() {
            if world.edit(kind, &mut Dice(numbers.into_iter())).is_some() {
                applied.borrow_mut()[kind] += 1;
            }
            if number >= unchecked {
                world.module.functions().for_each(|function| world.check_body(function));
                world.check_globals();
            }
        }
    });
    assert!(applied.borrow().iter().all(|&count| count >= 3), "some edit hardly ever applies: {applied:?}");
}

/// The edit that adds a node, which stays in the module, unused, when it is undone.
const NEW_NODE: usize = 28;

#[test]
fn a_panic_undoes_random_edits_and_leaves_every_index_equal_to_a_scan() {
    let steps = || vec((prop_oneof![0..4usize, 0..EDIT_COUNT, 0..EDIT_COUNT], vec(0..1000usize, 16)), 40);
    proptest!(seeded(60), |(graph in any_graph(6), kept in steps(), undone in steps())| {
        let mut world = World::new(&graph);
        kept.into_iter().for_each(|(kind, numbers)| _ = world.edit(kind, &mut Dice(numbers.into_iter())));
        let (before, md_operands) = (world.module.to_string(), world.md_operands.clone());

        let mut module = std::mem::take(&mut world.module);
        let edit_and_panic = |module: &mut Module| {
            std::mem::swap(module, &mut world.module);
            for (kind, numbers) in undone.into_iter().filter(|&(kind, _)| kind != NEW_NODE) {
                world.edit(kind, &mut Dice(numbers.into_iter()));
            }
            std::mem::swap(module, &mut world.module);
            resume_unwind(Box::new(module.to_string()))
        };
        let edited = catch_unwind(AssertUnwindSafe(|| -> () { module.undo_on_panic(edit_and_panic) })).unwrap_err();
        assert_ne!(*edited.downcast::<String>().unwrap(), before);

        (world.module, world.md_operands) = (module, md_operands);
        assert_eq!(world.module.to_string(), before);
        world.module.functions().for_each(|function| world.check_body(function));
        world.check_globals();
    });
}

type Steps = Vec<(usize, Vec<usize>)>;

/// Runs each list of edits in a transaction inside that of the list before, half before it and half after.
fn edit_in_transactions(world: &mut World, levels: &[(Steps, bool)]) {
    let Some(((steps, commits), inner)) = levels.split_first() else { return };
    let edit = |world: &mut World, steps: &[(usize, Vec<usize>)]| {
        for (kind, numbers) in steps.iter().filter(|(kind, _)| *kind != NEW_NODE) {
            world.edit(*kind, &mut Dice(numbers.clone().into_iter()));
        }
    };
    let before = world.module.to_string();
    let md_operands = world.md_operands.clone();
    let mut module = std::mem::take(&mut world.module);
    let result = module.transaction(|module| {
        std::mem::swap(module, &mut world.module);
        let (early, late) = steps.split_at(steps.len() / 2);
        edit(world, early);
        edit_in_transactions(world, inner);
        edit(world, late);
        std::mem::swap(module, &mut world.module);
        if *commits { Ok(module.to_string()) } else { Err(()) }
    });
    world.module = module;
    if result.is_err() {
        world.md_operands = md_operands;
    }
    assert_eq!(world.module.to_string(), result.unwrap_or(before));
    world.module.functions().for_each(|function| world.check_body(function));
    world.check_globals();
}

#[test]
fn each_nested_transaction_commits_or_undoes_its_own_edits() {
    let steps = vec((prop_oneof![0..4usize, 0..EDIT_COUNT, 0..EDIT_COUNT], vec(0..1000usize, 16)), 0..16);
    proptest!(seeded(100), |(graph in any_graph(6), levels in vec((steps, any::<bool>()), 4))| {
        edit_in_transactions(&mut World::new(&graph), &levels);
    });
}

#[test]
fn a_transaction_puts_back_comdats_named_metadata_and_the_target() {
    let text = "target triple = \"x86_64-linux-gnu\"
        $dead = comdat any  $live = comdat any
        @dead = linkonce_odr global i8 0, comdat  @live = global i8 0, comdat
        !a = !{!0}  !b = !{!0}  !0 = !{}";
    let mut module = Module::parse(text).unwrap();
    let before = module.to_string();
    let failed: Result<(), ()> = module.transaction(|module| {
        module.target_triple = b"wasm32".into();
        module.remove_named_metadata("a");
        module.undo_on_panic(|module| {
            let [live, new] = ["live", "new"].map(|name| module.intern_symbol(name));
            module.set_comdat(new, ir_core::ComdatKind::Any);
            module.set_comdat(live, ir_core::ComdatKind::Largest);
            module.named_metadata_mut("b").clear();
            module.named_metadata_mut("c");
        });
        Err(())
    });
    assert!(failed.is_err());
    assert_eq!(module.to_string(), before);
    assert_eq!(module.named_metadata("b").len(), 1);
}

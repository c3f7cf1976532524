//! A debug build catches an id that is given to another function than its own.
#![cfg(debug_assertions)]

use std::collections::HashSet;
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ir_core::prelude::*;
use ir_core::{Edge, IdSet};

/// Functions `@f0`, `@f1`... that are all alike, so that each id of one is in range in the others.
fn twins(count: usize) -> String {
    let mut text = String::new();
    for number in 0..count {
        writeln!(
            text,
            "define i32 @f{number}(i32 %x) {{
entry:
  %y = add i32 %x, 1
  %spare = add i32 %y, 2
  br label %exit
exit:
  %z = phi i32 [ %y, %entry ]
  ret i32 %z
}}"
        )
        .unwrap();
    }
    text
}

#[derive(Clone, Copy)]
struct Ids {
    x: ParamId,
    /// As the operand of `%spare`, and so as the module's reader made it.
    y: Value,
    spare: InstId,
    branch: InstId,
    /// As the successor of `branch`.
    exit: BlockId,
    phi: InstId,
}

impl Ids {
    fn of(function: FunctionRef<'_>) -> Self {
        let [_, spare, branch, phi, _] = function.insts().collect::<Vec<_>>()[..] else { panic!("{function}") };
        let y = function.inst(spare).operand(0).unwrap();
        let exit = function.inst(branch).successors().next().unwrap();
        Self { x: function.params()[0], y, spare, branch, exit, phi }
    }
}

/// A call that takes the ids under test, and then ids that are sure to be the function's own.
type Call = fn(&mut FunctionMut<'_>, Ids, Ids);

macro_rules! calls {
    (|$f:ident, $id:ident, $own:ident| $($call:expr;)*) => {
        &[$((stringify!($call), |$f, $id, #[allow(unused_variables)] $own| _ = $call)),*]
    };
}

const CALLS: &[(&str, Call)] = calls! { |f, id, own|
    f.inst(id.spare);
    f.has_inst(id.spare);
    f.has_block(id.exit);
    f.type_of(id.x);
    f.type_of(id.y);
    f.location(id.spare);
    f.name_of(id.y);
    f.block_name(id.exit);
    f.block_of(id.spare);
    f.terminator(id.exit);
    f.uses(id.y).count();
    f.uses(id.x).count();
    f.predecessors(id.exit).count();
    f.erase(id.spare);
    f.set_name(id.x, "a");
    f.set_operand(id.spare, 0, own.x);
    f.set_operand(own.spare, 0, id.x);
    f.replace_all_uses(id.y, own.x);
    f.replace(own.spare, Freeze::new(id.y));
    f.at(Position::before(id.spare));
    f.at(Position::before(own.spare)).add(id.y, 1);
    f.replace(own.branch, Br::to(id.exit));
    f.move_to(id.spare, Position::before(own.branch));
    f.set_successor(Edge { terminator: id.branch, index: 0 }, own.exit);
    f.set_successor(Edge { terminator: own.branch, index: 0 }, id.exit);
    f.add_incoming(own.phi, own.x, id.exit);
    f.swap_remove_incoming(id.phi, 0);
    f.set_signature(TypeId::I32, &[id.x], false);
};

/// Each call works in `function` with its own ids, and panics before any change with those of `other`.
#[track_caller]
fn assert_catches(module: &Module, function: FunctionId, other: FunctionId) {
    let [own, foreign] = [function, other].map(|id| Ids::of(module.function(id)));
    for (text, call) in CALLS {
        // A copy of the module keeps every id.
        call(&mut module.clone().edit(function), own, own);

        let mut copy = module.clone();
        let panic = catch_unwind(AssertUnwindSafe(|| call(&mut copy.edit(function), foreign, own))).expect_err(text);
        let message = panic.downcast::<String>().unwrap();
        assert!(message.contains("belongs to another function"), "{text}: {message}");
        assert_eq!(copy.function(function).to_string(), module.function(function).to_string(), "{text}");
    }
}

#[test]
fn an_id_of_another_function_panics_however_the_module_was_read() {
    let parsed = Module::parse(twins(2)).unwrap();
    let mut json = Vec::new();
    parsed.write_json(&mut json).unwrap();
    let from_bitcode = Module::read(parsed.to_bitcode().unwrap()).unwrap();
    for module in [&parsed, &Module::from_json(json).unwrap(), &from_bitcode, &ir_clone::clone_module(&parsed)] {
        let [first, second] = module.definitions()[..] else { panic!("{module}") };
        assert_catches(module, first, second);
    }
}

#[test]
fn an_id_of_the_original_panics_in_its_copy_unless_it_is_mapped() {
    let mut module = Module::parse(twins(1)).unwrap();
    let original = module.definitions()[0];
    let copy = ir_clone::clone_function(&mut module, original, "copy").unwrap();
    assert_catches(&module, copy.function, original);

    let old = Ids::of(module.function(original));
    let spare = copy.map.inst(old.spare).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| module.function(original).inst(spare).opcode())).is_err());
    let mut function = module.edit(copy.function);
    function.set_name(copy.map.param(old.x).unwrap(), "a");
    function.set_block_name(copy.map.block(old.exit).unwrap(), "b");
    function.erase(spare).unwrap();
}

#[test]
fn ids_compare_and_hash_as_in_a_release_build() {
    let module = Module::parse(twins(2)).unwrap();
    let [first, second] = [0, 1].map(|index| Ids::of(module.function(module.definitions()[index])));
    assert_eq!((first.y, first.exit, first.x), (second.y, second.exit, second.x));
    assert!(second.spare < first.branch);
    assert_eq!(HashSet::from([first.y, second.y]).len(), 1);
    assert_eq!(format!("{:?}", second.spare), "InstId(1)");

    // The keys of a table are rebuilt from their indices, and any function takes them.
    let key = IdSet::from_iter([second.spare]).iter().next().unwrap();
    assert!(module.functions().all(|function| function.has_inst(key)));
}

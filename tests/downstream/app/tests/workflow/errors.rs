//! What a user sees of a mistake in a pass.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};

use ir_core::prelude::*;
use ir_core::{DebugRecord, Edge};

use crate::assert_holds;

const TEXT: &str = "@gone = global i8 0
    declare void @g(i8, i64)
    declare void @unused()
    define i64 @f(i64 %x) {
    entry:
      %spare = add i64 %x, 2
      %y = add i64 %x, 1
      br label %exit
    dead:
      unreachable
    exit:
      %z = phi i64 [ %y, %entry ]
      ret i64 %z
    }";

/// Ids that are live, and ids of what was erased.
#[derive(Clone, Copy)]
struct Ids {
    f: FunctionId,
    y: InstId,
    phi: InstId,
    exit: BlockId,
    inst: InstId,
    block: BlockId,
    global: GlobalId,
    function: FunctionId,
}

fn setting() -> (Module, Ids) {
    let mut module = Module::parse(TEXT).unwrap();
    let ([f, function], global) =
        (["f", "unused"].map(|name| module.find_function(name).unwrap()), module.find_global("gone").unwrap());
    let view = module.function(f);
    let [inst, y, phi] = ["spare", "y", "z"].map(|name| view.find_value(name).unwrap().as_inst().unwrap());
    let [block, exit] = ["dead", "exit"].map(|name| view.find_block(name).unwrap());
    module.edit(f).erase(inst).unwrap();
    module.edit(f).erase_blocks(&[block]).unwrap();
    module.erase_globals(&[global, function.into()]).unwrap();
    (module, Ids { f, y, phi, exit, inst, block, global, function })
}

thread_local!(static PANICKED_HERE: Cell<Option<bool>> = const { Cell::new(None) });

#[test]
fn a_stale_id_panics_at_the_users_line() {
    type Mistake = fn(&mut FunctionMut<'_>, Ids);
    macro_rules! mistakes {
        (|$f:ident, $id:ident| $($mistake:expr;)*) => { [$((stringify!($mistake), (|$f, $id| _ = $mistake) as Mistake)),*] };
    }
    let mistakes = mistakes! { |f, id|
        f.inst(id.inst);
        f.get::<Add>(id.inst);
        f.block_of(id.inst);
        f.next_inst(id.inst);
        f.prev_inst(id.inst);
        f.callee(id.inst);
        f.value_key(id.inst);
        f.name_of(id.global);
        f.block_insts(id.block).count();
        f.terminator(id.block);
        f.successors(id.block).count();
        f.phis(id.block).count();
        f.first_insertion_point(id.block);
        f.at(Position::before(id.inst));
        f.at(Position::End(id.block));
        f.at(Position::before(id.y)).add(id.inst, id.y);
        f.at(Position::before(id.y)).load(TypeId::I8, id.global);
        f.at(Position::before(id.y)).br(id.block);
        f.at(Position::before(id.y)).call_function(id.function, ());
        f.at(Position::before(id.y)).forward_to(id.function);
        dsp::DspBuilder::dsp_sat_add(&mut f.at(Position::before(id.y)), id.inst, id.y);
        rt::RtBuilder::rt_call(&mut f.at(Position::before(id.y)), (id.function, ()), id.f);
        f.insert(Position::before(id.y), Freeze::new(id.inst.into()));
        f.insert(Position::after(id.inst), Freeze::new(id.y.into()));
        f.replace(id.inst, Freeze::new(id.y.into()));
        f.replace(id.y, Freeze::new(id.inst.into()));
        f.edit(id.inst, |_: &mut Add| ());
        f.edit(id.y, |add: &mut Add| add.lhs = id.inst.into());
        f.set_operand(id.inst, 0, id.y);
        f.set_operand(id.y, 0, id.inst);
        f.set_callee(id.inst, id.f);
        f.replace_all_uses(id.inst, id.y);
        f.replace_all_uses(id.y, id.inst);
        f.replace_and_erase(id.inst, id.y);
        f.move_to(id.inst, Position::before(id.y));
        f.move_to(id.y, Position::before(id.inst));
        f.erase(id.inst);
        f.erase_all(&[id.inst]);
        f.expand(id.inst);
        f.make_plain(id.inst);
        f.set_name(id.inst, "a");
        f.set_location(id.inst, None);
        f.set_attachment(id.inst, "a", None);
        f.add_call_attr(id.inst, AttrSlot::Function, AttrKind::Cold);
        f.add_md_operand(ir_core::MdOperand::Value(id.inst.into()));
        f.add_incoming(id.inst, id.y, id.exit);
        f.add_incoming(id.phi, id.inst, id.exit);
        f.add_incoming(id.phi, id.y, id.block);
        f.retain_incoming(id.inst, |_| true);
        f.swap_remove_incoming(id.inst, 0);
        f.set_incoming_block(id.phi, 0, id.block);
        f.replace_block_in_phis(f.entry(), id.block);
        f.remove_predecessor(id.block, id.exit);
        f.set_block_name(id.block, "a");
        f.insert_block_after(id.block, "a");
        f.move_block_after(id.block, id.exit);
        f.move_block_after(id.exit, id.block);
        f.split_block(Position::before(id.inst), "a");
        f.split_edge(Edge { terminator: id.inst, index: 0 }, "a");
        f.set_successor(Edge { terminator: id.inst, index: 0 }, id.exit);
        f.merge_blocks(id.block, id.exit);
        f.dissolve_block(id.block, Position::before(id.y));
        f.erase_blocks(&[id.block]);
        f.module().global(id.global);
        f.module().function(id.function);
        f.module().shared_body(id.function);
        f.module_mut().edit(id.function);
        f.module_mut().global_mut(id.global);
        f.module_mut().rename_global(id.global, "a");
        f.module_mut().erase_globals(&[id.global]);
        f.module_mut().replace_global_uses(id.f, id.function);
        ir_clone::clone_function(f.module_mut(), id.function, "a");
        ir_clone::redirect_calls(f.module_mut(), id.f, id.function);
        ir_clone::specialize(f.module_mut(), id.function, &[], "a", &Default::default());
        ir_clone::inline::can_inline(f.module(), id.f, id.inst, &Default::default());
        ir_clone::inline::inline_call(f.module_mut(), id.f, id.inst, &Default::default());
    };
    let (usual, this_test) = (take_hook(), std::thread::current().id());
    set_hook(Box::new(move |panic| {
        match panic.location().filter(|_| std::thread::current().id() == this_test && PANICKED_HERE.get().is_none()) {
            Some(location) => PANICKED_HERE.set(Some(location.file() == file!())),
            None => usual(panic),
        }
    }));
    let outcomes = mistakes.map(|(text, mistake)| {
        let (mut module, ids) = setting();
        PANICKED_HERE.set(None);
        _ = catch_unwind(AssertUnwindSafe(|| mistake(&mut module.edit(ids.f), ids)));
        (text, PANICKED_HERE.replace(Some(true)))
    });
    let wrong: Vec<_> = outcomes.iter().filter(|(_, here)| *here != Some(true)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn what_is_still_used_is_named() {
    let (mut module, id) = setting();
    let mut f = module.edit(id.f);
    let first = f.erase(id.y).unwrap_err();
    assert!(matches!(first, EditError::ValueInUse { value, user, .. } if value == id.y && user == id.phi));
    assert_eq!(first.to_string(), "%y is still used by %z in @f; replace its uses first");
    assert_holds(&f.erase(id.phi).unwrap_err().to_string(), &["%z is still used by the `ret`", " in @f"]);
    assert_holds(&f.erase_blocks(&[id.exit]).unwrap_err().to_string(), &["%exit in @f is still a successor"]);
}

#[test]
fn a_literal_of_the_wrong_width_suggests_a_type() {
    let message = |mistake: fn(&mut Builder<'_>, Ids)| {
        let (mut module, id) = setting();
        let mut builder = module.edit(id.f).into_builder(Position::after(id.y));
        *catch_unwind(AssertUnwindSafe(|| mistake(&mut builder, id))).unwrap_err().downcast::<String>().unwrap()
    };
    assert_holds(&message(|b, id| _ = b.add(id.y, 1)), &["for an i64 write `(ty, 1)`"]);
    assert_holds(&message(|b, id| _ = b.icmp(IntPredicate::Eq, -2, id.y)), &["for an i64 write `(ty, -2)`"]);
    assert_holds(&message(|b, _| _ = b.ret(3)), &["for an i64 write `(ty, 3)`"]);
    assert_holds(
        &message(|b, id| _ = b.switch(id.y, id.exit, [(4, id.exit), (5, id.exit)])),
        &["for an i64 write `(ty, 4)`"],
    );
    assert_holds(
        &message(|b, _| _ = b.call_function(b.module().find_function("g").unwrap(), [6, 7])),
        &["for an i8 write `(ty, 6)`"],
    );
    assert_holds(&message(|b, id| b.set_operand(id.y, 1, 8)), &["for an i64 write `(ty, 8)`"]);
    assert_holds(&message(|b, id| b.add_incoming(id.phi, 9, id.exit)), &["for an i64 write `(ty, 9)`"]);
    assert!(!message(|b, id| _ = b.fadd(id.y, 1i64)).contains("(ty, "));
}

#[test]
fn records_land_at_the_builders_cursor_in_order() {
    for place in 0..4 {
        let (mut module, id) = setting();
        let node = module.intern_tuple([Value::from(id.f)]);
        let mut f = module.edit(id.f);
        let empty = f.append_block("empty");
        let position =
            [Position::Start(f.entry()), Position::before(id.y), Position::after(id.y), Position::End(empty)][place];
        let mut builder = f.at(position);
        let items: [Item; 4] = [
            builder.debug_record(DebugRecord::Label(node), node).into(),
            builder.freeze(1).into(),
            builder.debug_record(DebugRecord::Label(node), node).into(),
            builder.freeze(2).into(),
        ];
        assert!(f.items_from(items[0]).take(4).eq(items), "{position:?}");
    }
}

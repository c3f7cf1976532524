//! Building, reading, editing, verifying, printing, parsing and snapshots.

use app::{assert_valid, inst_set, parse};
use dsp::{Band, DspBuilder, DspInst, Fir, Rounding, Route, SatAdd};
use guard::{GuardBuilder, GuardInst, Sink};
use ir_core::prelude::*;

use crate::{FILTER, PROBES, assert_holds};

/// Has the mnemonic of an instruction of `dsp`.
#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "dsp.fir")]
struct Rival;

#[test]
fn builder_methods_of_two_crates_make_one_function() {
    let mut module = Module::new();
    let ty = module.function_type(TypeId::I32, &[TypeId::I32, TypeId::PTR]);
    let id = module.add_function("f", ty).unwrap();
    let mut function = module.edit(id);
    let [entry, low, high] = ["entry", "low", "high"].map(|name| function.append_block(name));
    let [x, p] = function.params().try_into().unwrap();
    let mut builder = function.at(Position::End(entry));
    let sum = builder.dsp_sat_add(x, 1i32);
    let fir = builder.dsp_fir((sum, x), [2i16, -1]);
    let mapped = builder.guard_mapped(p);
    builder.guard_probe(mapped, (), Sink::Port(80), TypeId::I8, None);
    builder.r#loop();
    builder.dsp_route(fir, [Band { limit: x.into(), target: Successor(low) }], high);
    builder.position_at_end(low);
    let flipped = builder.flip(sum);
    builder.ret(flipped);
    builder.position_at_end(high);
    builder.ret(fir);
    assert_valid(&module);
    let lines = [
        "%2 = dsp.sat_add exact = false, i32 %0, i32 1",
        "%3 = dsp.fir samples = [i32 %2, i32 %0], weights = [2, -1], rounding = down, shift = 1",
        "%4 = guard.mapped ptr %1",
        "guard.probe enabled = some(i1 %4), captures = [], sink = io_port(80), layout = i8, note = none, tuning = none",
        "loop",
        "dsp.route i32 %3, bands = [{ i32 %0, label %low }], label %high",
    ];
    assert_holds(&module.to_string(), &[&lines.join("\n  "), "%5 = insert i32 %2, { 0 }"]);
    assert_eq!(module.inst_set().opcodes().count(), 7);
}

#[test]
fn text_is_read_and_written_back_unchanged() {
    for text in [FILTER, PROBES] {
        assert_eq!(parse(text).to_string().trim(), text.trim());
    }
    let error = Module::parse_with(PROBES, &dsp::inst_set()).unwrap_err().to_string();
    assert_holds(&error, &["guard.probe"]);
}

#[test]
fn snapshots_keep_every_shape() {
    for text in [FILTER, PROBES] {
        let (module, mut json) = (parse(text), Vec::new());
        module.write_json(&mut json).unwrap();
        assert_eq!(Module::from_json_with(&json, &inst_set()).unwrap().to_string(), module.to_string());
        assert_holds(&Module::from_json(&json).unwrap_err().to_string(), &["unknown instruction"]);
    }
}

#[test]
fn annotations_answer_for_the_instruction() {
    let module = parse(FILTER);
    let function = module.function(module.find_function("filter").unwrap());
    let [level, gain, next, top] = ["level", "gain", "next", "top"].map(|name| function.find_value(name).unwrap());
    let (id, add) = function.insts_of::<SatAdd>().next().unwrap();
    let binary = function.inst(id).binary().unwrap();
    assert_eq!((binary.opcode, binary.lhs, binary.rhs, add.exact), (Opcode::of::<SatAdd>(), level, gain, true));
    assert!(binary.opcode.is_commutative() && function.inst(id).effects(&module).is_empty());
    assert!(matches!(DspInst::of(function.inst(id)), Some(DspInst::SatAdd(found)) if found == add));
    assert!(GuardInst::of(function.inst(id)).is_none());

    let (id, route) = function.insts_of::<Route>().next().unwrap();
    assert_eq!((route.operand_count(), route.operand(0), route.operand(2)), (3, Some(next), Some(top)));
    assert!(
        function
            .successors(function.block_of(id))
            .map(|block| function.block_name(block))
            .eq(["loop", "boost", "done"])
    );
    assert_eq!(function.inst(id).effects(&module), Effects::PINNED);

    let undeclared = guard::checks::Check { index: level, len: gain }.effects(&module);
    assert!(
        undeclared.contains(Effects::READS | Effects::WRITES | Effects::UNWINDS | Effects::DIVERGES | Effects::PINNED)
    );
}

#[test]
fn uses_follow_edits() {
    let mut module = parse(FILTER);
    let mut function = module.edit(module.find_function("filter").unwrap());
    let [a, x, next, top] = ["a", "x", "next", "top"].map(|name| function.find_value(name).unwrap());
    assert_eq!((function.uses(a).count(), function.uses(top).count()), (2, 1));
    assert!(function.erase(top.as_inst().unwrap()).is_err());
    function.replace_all_uses(top, x);
    function
        .edit(next.as_inst().unwrap(), |fir: &mut Fir| (fir.samples[0], fir.rounding) = (x, Rounding::Down))
        .unwrap();
    assert_eq!((function.uses(a).count(), function.uses(x).count()), (1, 3));
    function.erase(top.as_inst().unwrap()).unwrap();
    assert_holds(
        &module.to_string(),
        &["[i32 %x, i32 %b], weights = [3, 2], rounding = down", "{ i32 %x, label %boost }"],
    );
}

#[test]
fn the_verifier_applies_the_class_the_users_check_and_dominance() {
    let faults = [
        ("i32 %next, i32 7", "i32 %next, i8 7", "both operands must have the same type"),
        ("weights = [3, 2]", "weights = [3]", "each sample needs one weight"),
        ("{ i32 %top, label %boost }", "{ i32 %boosted, label %boost }", "dominate"),
        ("{ i32 100, label %loop }", "{ i32 100, label %done }", "phi"),
    ];
    for (old, new, fault) in faults {
        let module = Module::parse_with(FILTER.replace(old, new), &inst_set()).unwrap();
        assert_holds(&ir_core::verify(&module).unwrap_err().to_string(), &[fault]);
    }
}

#[test]
fn a_clash_of_mnemonics_names_both_structs() {
    let mut set = InstSet::new();
    set.add(Opcode::of::<Rival>()).unwrap();
    let clash = dsp::register(&mut set).unwrap_err().to_string();
    assert_holds(&clash, &["`workflow::basics::Rival` and `dsp::Fir` both have the mnemonic `dsp.fir`"]);
    assert_eq!(set.opcodes().count(), 1);

    let mut module = parse(FILTER);
    assert!(matches!(ir_core::lower::lift(&mut module, &set), Err(ir_core::lower::LiftError::Clash(_))));
    let mut function = module.edit(module.find_function("main").unwrap());
    let start = Position::Start(function.entry());
    assert_holds(&function.try_insert(start, Rival).unwrap_err().to_string(), &["both have the mnemonic"]);
}

#[test]
fn an_instruction_does_not_run_into_the_one_before() {
    #[derive(Operands, OpCode, RemapClone)]
    #[inst(name = "cold")]
    struct Cold;

    #[derive(Operands, OpCode, RemapClone)]
    #[inst(name = "mark", syntax = "{cold} {ret}")]
    struct Mark {
        cold: bool,
        ret: bool,
    }

    let mut set = InstSet::new();
    set.add_all([Opcode::of::<Cold>(), Opcode::of::<Mark>()]).unwrap();
    let text = "define void @f() {\n  call void @f()\n  cold\n  mark\n  cold\n  mark cold\n  ret void\n}";
    assert_eq!(Module::parse_with(text, &set).unwrap().to_string().trim(), text);
}

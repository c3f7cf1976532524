//! Through stock LLVM and back.

use app::{assert_valid, inst_set, parse};
use ir_core::lower::{LiftError, LowerError, lift, lower};
use ir_core::prelude::*;

use crate::{FILTER, PROBES, assert_holds};

/// The module after lowering, as a reader that knows only LLVM's instructions sees it.
fn lowered(text: &str) -> Module {
    let mut module = parse(text);
    lower(&mut module).unwrap();
    assert_valid(&module);
    Module::parse(module.to_string()).unwrap()
}

#[test]
fn lifting_undoes_lowering() {
    let mut module = lowered(PROBES);
    assert_eq!(lift(&mut module, &inst_set()), Ok(10));
    assert_eq!(module.to_string(), parse(PROBES).to_string());
}

#[test]
fn a_module_can_be_lowered_again_after_more_is_added() {
    let mut module = lowered(PROBES);
    let (id, note) = (module.find_function("probes").unwrap(), module.intern_tuple::<ir_core::MdId>([]));
    let mut function = module.edit(id);
    let start = Position::Start(function.entry());
    let added = guard::GuardBuilder::guard_probe(
        &mut function.at(start),
        None,
        (),
        guard::Sink::Discard,
        TypeId::I1,
        Some(note),
    );
    assert_eq!((lower(&mut module), lift(&mut module, &inst_set())), (Ok(1), Ok(11)));
    assert_eq!(module.function(id).get::<guard::Probe>(added).unwrap().note, Some(note));
    assert_holds(&module.to_string(), &["note = some(!5)"]);
}

#[test]
fn lowered_modules_keep_their_own_nodes_when_they_are_linked() {
    let noting = |header: &str, note: &str| {
        let probe =
            "guard.probe enabled = none, captures = [], sink = discard, layout = void, note = some(!0), tuning = none";
        lowered(&format!("define {header}() {{ {probe}  ret void }}\n!0 = !{{!\"{note}\"}}"))
    };
    let linked = |modules: [Module; 2]| {
        let mut linker = ir_clone::Linker::new();
        modules.into_iter().for_each(|module| _ = linker.add("unit", module));
        linker.link().unwrap().module
    };
    let mut module = linked([noting("void @a", "a"), noting("void @b", "b")]);
    assert_eq!(lift(&mut module, &inst_set()), Ok(2));
    for function in module.functions() {
        let (_, probe) = function.insts_of::<guard::Probe>().next().unwrap();
        assert_eq!(module.node(probe.note.unwrap()).operand_string(0), Some(function.name()));
    }

    // Two modules with the same names have the same keys.
    let mut module = linked([noting("weak void @a", "a"), noting("void @a", "b")]);
    assert!(matches!(lift(&mut module, &inst_set()), Err(LiftError::Altered { .. })));
}

#[test]
fn attributes_say_what_the_effects_say() {
    let module = lowered(PROBES);
    let effects_of = |mnemonic: &str| {
        let callee = module.find_function(format!("ir.inst.{mnemonic}")).unwrap();
        Call::new(module.global(callee).value_type(), callee.into(), [].into()).effects(&module)
    };
    assert_eq!(effects_of("guard.mapped"), Effects::READS);
    assert_eq!(effects_of("loop"), Effects::READS | Effects::WRITES | Effects::CONVERGENT | Effects::NO_DUPLICATE);
    assert!(
        effects_of("guard.bounds").contains(Effects::READS | Effects::WRITES | Effects::UNWINDS | Effects::DIVERGES)
    );
    assert_holds(&module.to_string(), &["%flipped = call i64 @ir.inst.insert(i64 %index, i8 9)"]);
}

#[test]
fn what_no_call_can_stand_for_is_refused() {
    let with_token = PROBES.replace("double 1.000000e+00", "token none");
    let with_load_metadata =
        PROBES.replace("%flipped = insert i64 %index, { 9 }", "%flipped = insert i64 %index, { 9 }, !nonnull !8");
    let errors = [FILTER, &with_token, &with_load_metadata].map(|text| {
        let mut module = parse(text);
        let error = lower(&mut module).unwrap_err();
        assert_eq!(module.to_string(), parse(text).to_string());
        error
    });
    assert!(matches!(
        errors,
        [LowerError::ControlFlow { .. }, LowerError::IntrinsicType { .. }, LowerError::Attachment { .. }]
    ));
    assert_holds(&errors[0].to_string(), &["`dsp.route` in @filter"]);
}

#[test]
fn an_altered_call_is_refused() {
    let (text, call) = (lowered(PROBES).to_string(), "@ir.inst.insert(i64 %index, i8 9)");
    let alterations = [
        ("@ir.inst.insert(i64 %index, i8 poison)", "its arguments do not fit the field `1`"),
        ("@ir.inst.insert(i64 %index)", "its arguments do not fit the field `1`"),
        ("@ir.inst.insert(i64 %index, i8 9, i8 9)", "more arguments"),
        ("@ir.inst.insert(i32 %x, i8 9)", "its result has another type"),
        ("@ir.inst.insert(i64 %index, i8 9) [ \"deopt\"() ]", "operand bundle"),
    ];
    for (altered, reason) in alterations {
        let mut module = Module::parse(text.replace(call, altered)).unwrap();
        let before = module.to_string();
        assert_holds(
            &lift(&mut module, &inst_set()).unwrap_err().to_string(),
            &["a call in @probes cannot become `insert`", reason],
        );
        assert_eq!(module.to_string(), before);
    }
    let unknown = lift(&mut lowered(PROBES), &dsp::inst_set());
    assert!(matches!(unknown, Err(LiftError::Unknown { mnemonic, .. }) if mnemonic == "guard.probe"));
}

#[cfg(feature = "llvm")]
mod through_opt {
    use super::*;

    fn optimised(text: &str) -> String {
        let mut module = Module::parse(crate::tool("opt-22", &["-O2", "-S"], &lowered(text)).stdout).unwrap();
        lift(&mut module, &inst_set()).unwrap();
        assert_valid(&module);
        let text = module.to_string();
        assert!(!text.contains("ir.inst") && !text.contains("ir-inst") && !text.contains("ir.type"), "{text}");
        text
    }

    #[test]
    fn every_shape_comes_back() {
        let after = optimised(PROBES);
        // LLVM numbers metadata anew.
        let without_numbers =
            |line: &str| line.split('!').map(|part| part.trim_start_matches(char::is_numeric)).collect::<String>();
        let after_lines: Vec<_> = after.lines().map(without_numbers).collect();
        for line in PROBES.lines().filter(|line| line.starts_with("  ") && !line.starts_with("  br ")) {
            assert!(after_lines.contains(&without_numbers(line)), "{line} is not in:\n{after}");
        }
        assert_holds(&after, &["%record = type { i32, %hidden }", "!\"note\"}", "!DILocation(line: 3"]);
    }

    #[test]
    fn pure_instructions_are_merged_hoisted_inlined_and_erased() {
        let after = optimised(
            "define internal i32 @twice(i32 %x) {
               %a = dsp.sat_add exact = false, i32 %x, i32 1
               %b = dsp.sat_add exact = false, i32 %x, i32 1
               %unused = dsp.fir samples = [], weights = [], rounding = down, shift = 0
               %sum = mul i32 %a, %b
               ret i32 %sum
             }
             define i32 @f(i32 %x, i1 %c) {
               %t = call i32 @twice(i32 %x)
               br i1 %c, label %left, label %right
             left:
               %l = dsp.fir samples = [i32 %t], weights = [3], rounding = nearest, shift = 1
               br label %join
             right:
               %r = dsp.fir samples = [i32 %t], weights = [4], rounding = down, shift = 1
               br label %join
             join:
               %result = phi i32 [ %l, %left ], [ %r, %right ]
               ret i32 %result
             }",
        );
        assert_eq!(["dsp.sat_add", "dsp.fir", "@twice"].map(|word| after.matches(word).count()), [1, 2, 0], "{after}");
        assert_holds(&after, &["weights = [3], rounding = nearest", "weights = [4], rounding = down"]);
    }

    #[test]
    fn one_that_may_throw_does_not_become_an_invoke() {
        let after = optimised(
            "declare i32 @personality(...)
             define i32 @checked(i32 %i, i32 %n) {
               %index = guard.bounds i32 %i, i32 %n
               ret i32 %index
             }
             define i32 @f(i32 %i) personality ptr @personality {
               %index = invoke i32 @checked(i32 %i, i32 8) to label %done unwind label %failed
             done:
               ret i32 %index
             failed:
               %exception = landingpad { ptr, i32 } catch ptr null
               ret i32 -1
             }",
        );
        assert_holds(&after, &["invoke i32 @checked", "guard.bounds i32 %i, i32 %n"]);
        assert!(!after.contains("noinline"), "{after}");
    }
}

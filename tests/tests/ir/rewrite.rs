//! The rewrite driver.

use std::fmt::Write;

use ir_core::passes::{rewrite, rewrite_within};
use ir_core::pattern::*;
use ir_core::prelude::*;

trait Rules: FnMut(&mut Builder<'_>, InstId) -> Option<Value> {}

impl<T: FnMut(&mut Builder<'_>, InstId) -> Option<Value>> Rules for T {}

fn parse(body: &str) -> Module {
    Module::parse(format!("define i8 @f(i8 %a, i8 %b, ptr %p, i1 %t) {{\n{body}\n}}")).unwrap()
}

fn run(module: &mut Module, rules: impl Rules) -> usize {
    let changes = rewrite(&mut module.edit(module.definitions()[0]), rules).unwrap();
    ir_core::verify(module).unwrap_or_else(|faults| panic!("{faults}\n{module}"));
    changes
}

#[track_caller]
fn assert_rewrites(before: &str, after: &str, rules: impl Rules) -> usize {
    let mut module = parse(before);
    let changes = run(&mut module, rules);
    assert_eq!(module.to_string(), parse(after).to_string());
    changes
}

/// `(x + c) + d` is `x + (c + d)`, for constants.
fn gather_constants(builder: &mut Builder<'_>, inst: InstId) -> Option<Value> {
    let [x, c, d] = &vars();
    builder.matches(inst, add(one_use(add(x, constant(c))), constant(d))).then(|| {
        let sum = builder.add(c, d);
        builder.add(x, sum).into()
    })
}

fn double_by_shifting(builder: &mut Builder<'_>, inst: InstId) -> Option<Value> {
    let [x] = &vars();
    builder.matches(inst, mul(x, 2)).then(|| builder.shl(x, (TypeId::I8, 1)).into())
}

#[test]
fn rules_folding_and_erasing_feed_each_other() {
    let before = "%x = add i8 %a, 1\n%dead = mul i8 %x, %x\n%y = add i8 2, %x\n%z = add i8 %y, -3\n\
                  %loaded = load volatile i8, ptr %p\nret i8 %z";
    assert_rewrites(before, "%loaded = load volatile i8, ptr %p\nret i8 %a", gather_constants);
    assert_eq!(assert_rewrites("%x = add i8 %a, 1\nret i8 %x", "%x = add i8 %a, 1\nret i8 %x", gather_constants), 0);
}

#[test]
fn names_locations_and_debug_uses_pass_to_the_replacement() {
    let text = |line: &str| {
        format!(
            "define i8 @f(i8 %a) !dbg !2 {{
               {line}, !dbg !4
                 #dbg_value(i8 %twice, !3, !DIExpression(), !4)
               ret i8 %twice
             }}
             !llvm.module.flags = !{{!0}}
             !llvm.dbg.cu = !{{!1}}
             !0 = !{{i32 2, !\"Debug Info Version\", i32 3}}
             !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !5)
             !2 = distinct !DISubprogram(spFlags: DISPFlagDefinition, unit: !1)
             !3 = !DILocalVariable(name: \"v\", scope: !2)
             !4 = !DILocation(line: 7, scope: !2)
             !5 = !DIFile(filename: \"a\", directory: \"\")"
        )
    };
    let past_the_builder = |builder: &mut Builder<'_>, inst| {
        builder.set_current_location(None);
        double_by_shifting(builder, inst)
    };
    for rules in [double_by_shifting, past_the_builder] {
        let mut module = Module::parse(text("%twice = mul i8 %a, 2")).unwrap();
        run(&mut module, rules);
        assert_eq!(module.to_string(), Module::parse(text("%twice = shl i8 %a, 1")).unwrap().to_string());
    }
}

#[test]
fn a_value_that_was_there_keeps_its_own_name() {
    let before = "%1 = xor i8 %a, %b\n%x = xor i8 %1, -1\n%y = xor i8 %x, -1\nret i8 %y";
    assert_rewrites(before, "%1 = xor i8 %a, %b\nret i8 %1", |builder, inst| {
        let [x] = &vars();
        builder.matches(inst, xor(xor(x, -1), -1)).then(|| x.get())
    });
}

#[test]
fn instructions_with_no_result_are_replaced_and_erased() {
    let before = "%x = load i8, ptr %p\nstore i8 %x, ptr %p\nbr i1 %t, label %l, label %l\nl:\nret i8 0";
    assert_rewrites(before, "br label %l\nl:\nret i8 0", |builder, inst| {
        let ([pointer], target) = (&vars(), &Var::new());
        if builder.matches(inst, store(load(any(), pointer), pointer)) {
            builder.erase(inst).unwrap();
            return None;
        }
        builder.matches(inst, br((any(), target, target))).then(|| builder.br(target.get()).into())
    });
}

#[test]
fn what_replaces_a_phi_comes_after_the_phis() {
    let head = "e:\nbr i1 %t, label %l, label %r\nl:\nbr label %r\nr:";
    let tail = "%z = sub i8 %x, %y\nret i8 %z";
    let other = "%y = phi i8 [ %a, %e ], [ %b, %l ]";
    let before = format!("{head}\n%x = phi i8 [ 0, %e ], [ 1, %l ]\n{other}\n{tail}");
    assert_rewrites(&before, &format!("{head}\n{other}\n%x = zext i1 %t to i8\n{tail}"), |builder, inst| {
        let condition = builder.params()[3];
        builder.matches(inst, phi(any(), [(0, any()), (1, any())])).then(|| builder.zext(condition, TypeId::I8).into())
    });
}

#[test]
fn edits_in_place_are_followed_and_those_that_change_nothing_are_not() {
    let before = "%x = add nsw i8 %a, %b\n%y = sub i8 %x, %b\nret i8 %y";
    let changes = assert_rewrites(before, "ret i8 %a", |builder, inst| {
        let ([x, y], unused) = (&vars(), builder.params()[0]);
        builder.freeze(unused);
        // The user edits the definition, which was visited before.
        if builder.matches(inst, sub(both(x, add(any(), any())), any())) {
            builder.edit(x.get().as_inst()?, |add: &mut Add| add.flags = WrapFlags::empty());
        }
        builder.matches(inst, sub(add(x, y).filter(|add| add.flags.is_empty()), y)).then(|| x.get())
    });
    assert_eq!(changes, 2);
}

#[test]
fn a_change_far_from_a_match_is_found() {
    let chain = |first: &str| {
        let links: String = (0..100).map(|n| format!("%v{} = xor i8 %v{n}, %b\n", n + 1)).collect();
        format!("store i8 1, ptr %p\n%v0 = {first}\n{links}ret i8 %v100")
    };
    // The first instruction waits for the last to change the second.
    let after = chain("or i8 %a, %b").replace("store i8 1, ptr %p\n", "");
    assert_rewrites(&chain("and i8 %a, %b"), &after, |builder, inst| {
        let first = builder.find_value("v0")?.as_inst()?;
        let [x, y] = &vars();
        if builder.matches(inst, ret(any())) && builder.matches(first, and(x, y)) {
            builder.replace(first, Or::new(x.get(), y.get()));
        } else if builder.matches(inst, store(1, any())) && builder.matches(first, or(x, y)) {
            builder.erase(inst).unwrap();
        }
        None
    });
}

#[test]
fn unreachable_code_is_left_alone() {
    let text = "ret i8 0\nnever:\n%x = add i8 %x, 0\n%y = mul i8 %x, 2\nret i8 %y";
    assert_eq!(assert_rewrites(text, text, double_by_shifting), 0);
    let mut module = Module::parse("declare void @f()").unwrap();
    assert_eq!(rewrite(&mut module.edit(module.find_function("f").unwrap()), double_by_shifting), Ok(0));
}

#[test]
fn rules_that_never_settle_are_an_error_and_change_nothing() {
    let undo_each_other = |builder: &mut Builder<'_>, inst| {
        let [x] = &vars();
        let undone = builder.matches(inst, shl(x, 1)).then(|| builder.mul(x, (TypeId::I8, 2)).into());
        undone.or_else(|| double_by_shifting(builder, inst))
    };
    let swap_in_place = |builder: &mut Builder<'_>, inst| {
        builder.edit(inst, |mul: &mut Mul| std::mem::swap(&mut mul.lhs, &mut mul.rhs));
        None
    };
    let undo_folding = |builder: &mut Builder<'_>, inst| {
        let [x] = &vars();
        builder.matches(inst, ret(some(x))).then(|| {
            let same = builder.add(x, (TypeId::I8, 0));
            builder.ret(same).into()
        })
    };
    let grow = |builder: &mut Builder<'_>, inst| {
        let [x, y] = &vars();
        builder.matches(inst, mul(x, y)).then(|| {
            let frozen = builder.freeze(x);
            builder.mul(frozen, y).into()
        })
    };
    let all: [fn(&mut Builder<'_>, InstId) -> Option<Value>; 4] = [undo_each_other, swap_in_place, undo_folding, grow];
    let [cycle, _, _, growth] = all.map(|rules| {
        let mut module = parse("%dead = add i8 %a, 1\n%y = mul i8 %a, 2\nret i8 %y");
        let before = module.to_string();
        let error = rewrite_within(&mut module.edit(module.definitions()[0]), 999, rules).unwrap_err();
        ir_core::verify(&module).unwrap();
        assert_eq!(module.to_string(), before);
        error.to_string()
    });
    let start = "the rules do not settle in @f: they undo each other or grow it without end.";
    assert_eq!(
        cycle,
        format!("{start} In 1000 steps it went from 3 to 2 instructions, and they last made `%y = mul i8 %a, 2`")
    );
    assert!(growth.contains("from 3 to 336 instructions"), "{growth}");

    let mut module = parse("%y = mul i8 %a, 2\nret i8 %y");
    assert!(rewrite(&mut module.edit(module.definitions()[0]), undo_each_other).is_err());
}

#[test]
fn a_replacement_that_needs_the_old_result_is_a_panic_that_changes_nothing() {
    let mut module = parse("%y = mul i8 %a, 2\nret i8 %y");
    let before = module.to_string();
    let work = std::panic::AssertUnwindSafe(|| {
        run(&mut module, |builder, inst| builder.matches(inst, mul(any(), 2)).then(|| builder.freeze(inst).into()))
    });
    let message = std::panic::catch_unwind(work).unwrap_err().downcast::<String>().unwrap();
    assert_eq!(*message, "a rule builds the replacement of `%y = mul i8 %a, 2` from its result");
    assert_eq!(module.to_string(), before);
}

/// How often the rules are asked, for a body of this many links.
fn visits(length: usize, link: impl Fn(usize, usize) -> String, mut rules: impl Rules) -> usize {
    let mut body = String::from("%v0 = load i8, ptr %p\n");
    (0..length).for_each(|n| writeln!(body, "{}", link(n, n + 1)).unwrap());
    let (mut module, mut visits) = (parse(&format!("{body}%end = xor i8 %v{length}, -1\nret i8 %end")), 0);
    let changes = run(&mut module, |builder, inst| {
        visits += 1;
        rules(builder, inst)
    });
    assert!(changes >= length - 1, "{changes}");
    visits
}

#[test]
fn work_grows_with_the_length_of_a_chain_in_either_direction() {
    let sums = |length| visits(length, |this, next| format!("%v{next} = add i8 %v{this}, 1"), gather_constants);
    // `~(x - y)` is `~x + y`: each rewrite makes the next possible, against the order of a sweep.
    let sink_not = |builder: &mut Builder<'_>, inst| {
        let [x, y] = &vars();
        builder.matches(inst, xor(one_use(sub(x, y)), -1)).then(|| {
            let not = builder.xor(x, (TypeId::I8, -1));
            builder.add(not, y).into()
        })
    };
    let differences = |length| visits(length, |this, next| format!("%v{next} = sub i8 %v{this}, %b"), sink_not);
    for (small, large) in [(sums(300), sums(3000)), (differences(300), differences(3000))] {
        assert!(large <= 11 * small && large < 40 * 3000, "{small}, then {large}");
    }
}

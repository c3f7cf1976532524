//! Unrolling and versioning: what is refused, what the budget pays, and large functions.

use ir_clone::region::{
    PeelOptions, RegionError, UnrollOptions, UnrollReport, peel_innermost_loops, unroll_loop, unroll_loops,
    version_loops,
};
use ir_clone::{Budget, CloneError, Limit};
use ir_core::prelude::*;
use ir_tests::checked::{assert_holds, assert_lacks, read};
use ir_tests::regions::{analyse, block, edit_f};

/// `@f`, with some code in and after a loop that runs six times.
fn looping(inside: &str, after: &str, rest: &str) -> Module {
    read(&format!(
        "define void @f(i1 %c, i32 %n) personality ptr null {{
         entry: br label %loop
         loop:
           %i = phi i32 [ 0, %entry ], [ %next, %latch ]
           {inside}
           br label %latch
         latch:
           %next = add i32 %i, 1
           %more = icmp ult i32 %next, 6
           br i1 %more, label %loop, label %done, !llvm.loop !0
         done: {after}
           ret void
         }}
         declare void @g()
         declare void @use(...)
         !0 = distinct !{{!0, !{{!\"llvm.loop.estimated_trip_count\", i32 6}}}}
         {rest}"
    ))
}

fn unlimited() -> Budget {
    Budget::of_size(u64::MAX)
}

#[track_caller]
fn valid_text(module: &Module) -> String {
    ir_core::verify(module).unwrap_or_else(|errors| panic!("{errors}\n{module}"));
    module.to_string()
}

fn unroll_all(module: &mut Module, options: &UnrollOptions) -> UnrollReport {
    let report = unroll_loops(&mut edit_f(module), options, &mut unlimited());
    valid_text(module);
    report
}

/// Why `%loop` is refused, which must leave the module and the budget as they were.
#[track_caller]
fn refusal(module: &Module, options: &UnrollOptions) -> RegionError {
    let (mut after, mut budget) = (module.clone(), Budget::of_size(1000));
    let error = unroll_loop(&mut edit_f(&mut after), block(module, "loop"), options, &mut budget).unwrap_err();
    assert_eq!((after.to_string(), budget.left()), (module.to_string(), 1000));
    error
}

#[test]
fn what_cannot_be_copied_is_refused() {
    let coroutine = "declare token @llvm.coro.save(ptr)\ndeclare i8 @llvm.coro.suspend(token, i1)";
    for (inside, after, variant) in [
        ("call void @g() noduplicate", "", "NoDuplicate"),
        ("call void @g() convergent\n call void @g() noduplicate", "", "NoDuplicate"),
        ("%t = call token @llvm.coro.save(ptr null)", "call i8 @llvm.coro.suspend(token %t, i1 false)", "Unmergeable"),
        ("indirectbr ptr blockaddress(@f, %there), [label %there]\n there:", "", "AddressTaken"),
    ] {
        for options in [UnrollOptions::count(2), UnrollOptions::full()] {
            let error = refusal(&looping(inside, after, coroutine), &options);
            assert!(format!("{error:?}").starts_with(variant), "{error:?}");
        }
    }
}

#[test]
fn requests_that_do_not_fit_are_refused() {
    let mut module = looping("", "", "");
    assert_eq!(refusal(&module, &UnrollOptions::hinted()), RegionError::NoUnrollHint);
    assert_eq!(refusal(&module, &UnrollOptions::full().max_trip_count(5)), RegionError::TooManyTrips(5));
    let done = block(&module, "done");
    let not_a_loop = unroll_loop(&mut edit_f(&mut module), done, &UnrollOptions::full(), &mut unlimited());
    assert_eq!(not_a_loop, Err(RegionError::NotAHeader(done)));

    let mut endless = read("define void @f() { entry: br label %loop  loop: br label %loop }");
    assert_eq!(refusal(&endless, &UnrollOptions::full()), RegionError::NoTripCount);
    assert_eq!(refusal(&endless, &UnrollOptions::count(usize::MAX)), Limit::Budget.into());
    assert_eq!(unroll_all(&mut endless, &UnrollOptions::count(usize::MAX)).refusals[0].1, RegionError::TooLarge);
}

#[test]
fn a_function_that_gcov_is_to_count_is_refused() {
    let module = read(
        "define void @f() !dbg !3 { entry: br label %loop  loop: br label %loop }
         !llvm.dbg.cu = !{!0}
         !llvm.module.flags = !{!2}
         !llvm.gcov = !{!{!\"f.gcno\", !\"f.gcda\", !0}}
         !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: \"f.c\", directory: \"\"))
         !2 = !{i32 2, !\"Debug Info Version\", i32 3}
         !3 = distinct !DISubprogram(name: \"f\", unit: !0, spFlags: DISPFlagDefinition)",
    );
    assert_eq!(refusal(&module, &UnrollOptions::count(2)), CloneError::Gcov.into());
}

#[test]
fn a_convergent_call_needs_whole_rings() {
    let module = looping("call void @g() convergent", "", "");
    assert!(matches!(refusal(&module, &UnrollOptions::count(4)), RegionError::Convergent(_)));
    assert_eq!(unroll_all(&mut module.clone(), &UnrollOptions::count(3)).unrolled.len(), 1);
    let may_leave_early = looping("call void @g() convergent\n br i1 %c, label %done, label %on\n on:", "", "");
    assert!(matches!(refusal(&may_leave_early, &UnrollOptions::count(3)), RegionError::Convergent(_)));
}

#[test]
fn an_unrolled_loop_is_not_unrolled_again() {
    let mut module = looping("call void @g()", "", "");
    let text = module.to_string();
    assert_eq!(unroll_all(&mut module, &UnrollOptions::count(1)).unrolled[0].count, 1);
    assert_eq!(module.to_string(), text);
    unroll_all(&mut module, &UnrollOptions::count(2));
    assert_eq!(refusal(&module, &UnrollOptions::full()), RegionError::UnrollDisabled);
    let again = unroll_all(&mut module, &UnrollOptions::full().ignore_disable(true)).unrolled.remove(0);
    assert_eq!((again.count, again.is_removed), (3, true));
    assert_eq!(module.to_string().matches("call void @g").count(), 6);
}

#[test]
fn peeling_lowers_the_estimated_trip_count() {
    let mut module = looping("", "", "");
    peel_innermost_loops(&mut edit_f(&mut module), &PeelOptions::new().count(2), &mut unlimited());
    assert_holds(&valid_text(&module), &["estimated_trip_count\", i32 4}"]);
}

#[test]
fn each_copy_of_an_inner_loop_has_its_own_id_and_obeys_its_hint() {
    let inner = "br label %inner\n inner: call void @g()\n br i1 %c, label %inner, label %out, !llvm.loop !1\n out:";
    let mut module = looping(inner, "", "!1 = distinct !{!1, !{!\"llvm.loop.unroll.count\", i32 2}}");
    let report = unroll_all(&mut module, &UnrollOptions::full());
    assert_eq!((report.unrolled.len(), report.refusals.len()), (1, 6));
    assert_eq!(module.to_string().matches("= distinct").count(), 6);
    assert_eq!(unroll_all(&mut module, &UnrollOptions::hinted()).unrolled.len(), 6);
    assert_eq!(module.to_string().matches("call void @g").count(), 12);
}

#[test]
fn an_enabled_loop_waits_for_the_count_that_its_outer_loop_gives() {
    let inner = "br label %inner\n inner: %j = phi i32 [ 0, %loop ], [ %k, %inner ]\n call void @g()
                 %k = add i32 %j, 1\n %on = icmp ult i32 %j, %i\n br i1 %on, label %inner, label %out, !llvm.loop !1\n out:";
    let enable = "!{!\"llvm.loop.unroll.enable\"}";
    let text = looping(inner, "", &format!("!1 = distinct !{{!1, {enable}}}")).to_string();
    for (outer_hint, calls) in [("unroll.full\"", 21), ("unroll.count\", i32 2", 16), ("other\"", 8)] {
        let mut module = read(&text.replace("estimated_trip_count\", i32 6", outer_hint));
        unroll_all(&mut module, &UnrollOptions::hinted());
        assert_eq!(module.to_string().matches("call void @g").count(), calls);
    }
}

#[test]
fn a_removed_loop_leaves_its_id_to_no_other() {
    let mut module = read(
        "define void @f() {
         entry: br label %outer
         outer: br label %loop
         loop: br i1 false, label %loop, label %outer, !llvm.loop !0
         }
         !0 = distinct !{!0, !{!\"llvm.loop.mustprogress\"}}",
    );
    unroll_all(&mut module, &UnrollOptions::full());
    assert_lacks(&module.to_string(), &["mustprogress"]);
}

#[test]
fn a_signed_callee_that_becomes_known_stays_indirect() {
    let code = "%callee = phi ptr [ @g, %entry ], [ @g, %latch ]\n call void %callee() [ \"ptrauth\"(i32 0, i64 0) ]";
    for options in [UnrollOptions::count(2), UnrollOptions::full()] {
        let mut module = looping(code, "", "");
        unroll_all(&mut module, &options);
        assert_holds(&module.to_string(), &["bitcast ptr @g to ptr"]);
    }
}

#[test]
fn the_copies_are_taken_from_the_budget() {
    let (mut module, mut budget) = (looping("call void @g()", "", ""), Budget::of_size(20));
    let report = unroll_loops(&mut edit_f(&mut module), &UnrollOptions::full(), &mut budget);
    assert_eq!((&report.refusals[0].1, budget.left()), (&Limit::Budget.into(), 20));
    unroll_loops(&mut edit_f(&mut module), &UnrollOptions::count(3), &mut budget);
    assert!((1..=8).contains(&budget.left()), "{budget:?}");
}

/// `@f` with loops that each run `trips` times, one after the other or one inside the other.
fn many_loops(count: usize, trips: usize, are_nested: bool) -> Module {
    let mut text = "define void @f(ptr %p) {\nt0: br label %h1\n".to_owned();
    for at in 1..=count {
        let (before, body, exit) = match are_nested {
            true if at == 1 => ("t0".to_owned(), "h2".to_owned(), "done".to_owned()),
            true if at == count => (format!("h{}", at - 1), format!("t{at}"), format!("t{}", at - 1)),
            true => (format!("h{}", at - 1), format!("h{}", at + 1), format!("t{}", at - 1)),
            false if at == count => (format!("t{}", at - 1), format!("t{at}"), "done".to_owned()),
            false => (format!("t{}", at - 1), format!("t{at}"), format!("h{}", at + 1)),
        };
        text += &format!(
            "h{at}: %i{at} = phi i32 [ 0, %{before} ], [ %n{at}, %t{at} ]\n store volatile i32 %i{at}, ptr %p\n br label %{body}
             t{at}: %n{at} = add i32 %i{at}, 1\n %c{at} = icmp ult i32 %n{at}, {trips}\n br i1 %c{at}, label %h{at}, label %{exit}\n"
        );
    }
    read(&(text + "done: ret void }"))
}

#[test]
fn many_loops_are_unrolled_in_one_call() {
    for (trips, are_nested) in [(2, false), (1, true)] {
        let mut module = many_loops(1000, trips, are_nested);
        assert_eq!(unroll_all(&mut module, &UnrollOptions::full()).unrolled.len(), 1000);
        assert_eq!(module.to_string().matches("store volatile").count(), 1000 * trips);
        assert_lacks(&module.to_string(), &["phi"]);
    }
}

#[test]
fn a_deep_nest_stops_at_the_budget() {
    let mut module = many_loops(500, 2, true);
    let report = unroll_loops(&mut edit_f(&mut module), &UnrollOptions::full(), &mut Budget::of_size(500));
    assert!((5..9).contains(&report.unrolled.len()));
    assert_eq!(report.unrolled.len() + report.refusals.len(), 500);
    assert!(report.refusals.iter().all(|(_, reason)| *reason == Limit::Budget.into()));
}

#[test]
fn a_nest_that_does_not_grow_stops_at_the_last_round() {
    let mut text = "define void @f() {\nh0: br label %h1\nt0: ret void\nh41: br label %t40\n".to_owned();
    for at in 1..=40 {
        let (outer, inner) = (at - 1, at + 1);
        text += &format!(
            "h{at}: %c{at} = phi i1 [ true, %h{outer} ], [ %n{at}, %t{at} ]\n br i1 %c{at}, label %h{inner}, label %t{outer}
             t{at}: %n{at} = xor i1 %c{at}, true\n br label %h{at}\n"
        );
    }
    let report = unroll_all(&mut read(&(text + "}")), &UnrollOptions::full());
    assert_eq!((report.unrolled.len(), report.refusals.len()), (32, 8));
    assert_eq!(report.refusals[0].1, RegionError::TooDeep);
}

fn headers(module: &mut Module) -> Vec<BlockId> {
    let (_, loops) = analyse(&edit_f(module));
    loops.iter().map(|id| loops.header(id)).collect()
}

#[test]
fn many_loops_are_versioned_on_what_the_loop_before_gives() {
    let mut module = many_loops(300, 2, false);
    let headers = headers(&mut module);
    let tests: Vec<Value> = edit_f(&mut module).insts_of::<ICmp>().map(|(test, _)| test.into()).collect();
    let always = module.const_int(TypeId::I1, 1);
    let mut conditions = [always].into_iter().chain(tests);
    let next = |_: &mut Builder<'_>, _| conditions.next().ok_or(RegionError::BadCondition);
    let report = version_loops(&mut edit_f(&mut module), &headers, ".v", &mut unlimited(), next).unwrap();
    assert_eq!((report.versioned.len(), report.refusals.len()), (300, 0));
    assert_holds(&valid_text(&module), &["br i1 %c1.lcssa, label %h2.ph.v, label %h2.ph"]);
}

#[test]
fn versioning_refuses_single_loops_and_goes_on() {
    let mut module = many_loops(2, 2, true);
    let [outer, inner, done] = ["h1", "h2", "done"].map(|name| block(&module, name));
    let mut version = |mut budget| {
        let never = |builder: &mut Builder<'_>, _| Ok::<_, RegionError>(builder.module_mut().const_int(TypeId::I1, 0));
        version_loops(&mut edit_f(&mut module), &[inner, outer, done, outer], ".v", &mut budget, never).unwrap()
    };
    assert_eq!(version(Budget::of_size(3)).refusals[1], (outer, Limit::Budget.into()));
    let report = version(unlimited());
    assert_eq!(report.refusals, [(inner, RegionError::Nested), (done, RegionError::NotAHeader(done))]);
    assert_eq!(valid_text(&module).matches("store volatile").count(), 4);
}

#[test]
fn a_condition_that_fails_undoes_everything() {
    type Condition = fn(&mut Builder<'_>) -> Result<Value, RegionError>;
    let conditions: [(Condition, RegionError); 3] = [
        (|_| Err(RegionError::TooLarge), RegionError::TooLarge),
        (|builder| Ok(builder.find_value("n").unwrap()), RegionError::BadCondition),
        (|builder| Ok(builder.find_value("more").unwrap()), RegionError::BadCondition),
    ];
    for (condition, expected) in conditions {
        let (mut module, mut budget) = (looping("", "", ""), Budget::of_size(100));
        let (text, header, g) = (module.to_string(), block(&module, "loop"), module.find_function("g").unwrap());
        let result = version_loops(&mut edit_f(&mut module), &[header], ".v", &mut budget, |builder, _| {
            builder.call_function(g, ());
            condition(builder)
        });
        assert_eq!((result.unwrap_err(), module.to_string(), budget.left()), (expected, text, 100));
    }
}

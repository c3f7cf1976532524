//! Induction variables and trip counts.

use ir_core::analysis::TripCount::{AtMost, Exact};
use ir_core::analysis::{Induction, TripCount};
use ir_core::prelude::*;
use ir_tests::checked::read;
use ir_tests::regions::{analyse, edit_f};

/// `@f`, whose `%loop` starts with `code`, and may go on to `%latch` and `%done`.
fn looping(before: &str, code: &str) -> Module {
    read(&format!(
        "define void @f(i1 %c, i8 %n, ptr %p) {{
         entry: {before}\n br label %loop
         loop: {code}
         latch: br label %loop
         done: ret void
         }}
         @table = global [10 x i32] zeroinitializer"
    ))
}

/// The trip count of `%loop`.
fn trips(module: &Module) -> Option<TripCount> {
    let function = module.functions().next().unwrap();
    let (tree, loops) = analyse(&function);
    Induction::new(function, &tree, &loops).trip_count(loops.headed_by(function.find_block("loop").unwrap()).unwrap())
}

/// The trip count of a loop that goes on while `%more`, where `%i` starts at `start` and becomes `%next`.
fn trips_of(ty: &str, start: &str, code: &str) -> Option<TripCount> {
    let phi = format!("%i = phi {ty} [ {start}, %entry ], [ %next, %latch ]");
    trips(&looping("", &format!("{phi}\n{code}\nbr i1 %more, label %latch, label %done")))
}

fn signed(bits: u32, number: i64) -> i64 {
    number << (64 - bits) >> (64 - bits)
}

fn holds(predicate: &str, bits: u32, [lhs, rhs]: [i64; 2]) -> bool {
    let read = |number| if predicate.starts_with('s') { signed(bits, number) } else { number & ((1 << bits) - 1) };
    let order = read(lhs).cmp(&read(rhs));
    match &predicate[predicate.len() - 2..] {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        _ => order.is_ge(),
    }
}

/// Tries every start, step, predicate and bound on a variable of `bits` bits. `code` makes `%x`, of `tested_bits` bits,
/// from `%i`, and `simulate` does the same from the variable and its step.
fn check_every_loop(bits: u32, tested_bits: u32, code: &str, is_mirrored: bool, simulate: fn(i64, i64) -> i64) {
    let (operands, targets) =
        if is_mirrored { ("0, %x", "%done, label %latch") } else { ("%x, 0", "%latch, label %done") };
    for predicate in ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"] {
        let mut module = looping(
            "",
            &format!(
                "%i = phi i{bits} [ 0, %entry ], [ %next, %latch ]\n %next = add i{bits} %i, 0\n {code}
                 %test = icmp {predicate} i{tested_bits} {operands}\n br i1 %test, label {targets}"
            ),
        );
        let mut function = edit_f(&mut module);
        let (tree, loops) = analyse(&function);
        let id = loops.iter().next().unwrap();
        let [phi, next, test] = ["i", "next", "test"].map(|name| function.find_value(name).unwrap().as_inst().unwrap());
        for number in 0..1i64 << (2 * bits + tested_bits) {
            let (start, step, bound) = (number, number >> bits, number >> (2 * bits));
            for (inst, index, value) in [(phi, 0, start), (next, 1, step), (test, usize::from(!is_mirrored), bound)] {
                let ty = function.type_of(function.inst(inst).operand(index).unwrap());
                let value = function.module_mut().const_int(ty, value);
                function.set_operand(inst, index, value);
            }
            let leaves = |&iteration: &i64| {
                let x = simulate(start + iteration * step, step);
                holds(predicate, tested_bits, if is_mirrored { [bound, x] } else { [x, bound] }) == is_mirrored
            };
            let expected = (0..1 << bits).find(leaves).map(|last| Exact(last as u128 + 1));
            let found = Induction::new(function.view(), &tree, &loops).trip_count(id);
            assert_eq!(found, expected, "{}", function.view());
        }
    }
}

#[test]
fn every_narrow_loop_runs_as_often_as_counted() {
    check_every_loop(4, 4, "%x = add i4 %i, 0", false, |i, _| i);
    check_every_loop(3, 3, "%x = add i3 %next, 0", true, |i, step| i + step);
    check_every_loop(1, 1, "%x = xor i1 %i, true", false, |i, _| !i);
    check_every_loop(3, 3, "%y = mul i3 %i, 3\n %x = sub i3 2, %y", false, |i, _| 2 - 3 * i);
}

#[test]
fn so_does_every_narrow_loop_that_tests_a_cast() {
    check_every_loop(2, 4, "%y = zext i2 %i to i4\n %x = add i4 %y, 14", false, |i, _| (i & 3) + 14);
    check_every_loop(3, 4, "%x = sext i3 %i to i4", true, |i, _| signed(3, i));
    check_every_loop(3, 2, "%x = trunc i3 %i to i2", false, |i, _| i);
    check_every_loop(2, 4, "%y = sext i2 %i to i3\n %x = zext i3 %y to i4", false, |i, _| signed(2, i) & 7);
}

#[test]
fn wide_counts_are_exact() {
    let until = |ty, step: &str, test: &str| {
        trips_of(ty, "0", &format!("%next = add {ty} %i, {step}\n %more = icmp {}", test.replace("TY", ty)))
    };
    assert_eq!(until("i64", "1", "ne TY %next, 0"), Some(Exact(1 << 64)));
    assert_eq!(until("i128", "3", "ne TY %next, 1"), Some(Exact(u128::MAX / 3 * 2 + 1)));
    assert_eq!(until("i128", "1", "sge TY %next, 0"), Some(Exact(1 << 127)));
    assert_eq!(until("i128", "-1", "ne TY %next, 1"), Some(Exact(u128::MAX)));
    assert_eq!(until("i128", "1", "ne TY %next, 0"), None);
    assert_eq!(until("i129", "1", "ne TY %next, 5"), None);
    // The variable steps over the largest number until its third lap.
    assert_eq!(until("i32", "7", "ult TY %next, -1"), Some(Exact(((2u128 << 32) - 1) / 7)));
}

#[test]
fn a_step_has_many_spellings() {
    for step in [
        "%next = sub nsw i8 %i, -2",
        "%next = add nuw i8 2, %i",
        "%odd = or disjoint i8 %i, 1\n %next = add i8 %odd, 1",
        "%wide = sext i8 %i to i32\n %sum = add nsw i32 %wide, 258\n %next = trunc i32 %sum to i8",
    ] {
        assert_eq!(trips_of("i8", "0", &format!("{step}\n %more = icmp samesign ult i8 %next, 10")), Some(Exact(5)));
    }
    for step in [
        "%next = or i8 %i, 2",
        "%next = add i8 %i, %n",
        "%next = sub i8 2, %i",
        "%next = shl i8 %i, 1",
        "%low = trunc i8 %i to i2\n %wide = zext i2 %low to i8\n %next = add i8 %wide, 2",
    ] {
        assert_eq!(trips_of("i8", "0", &format!("{step}\n %more = icmp ult i8 %next, 10")), None, "{step}");
    }
}

#[test]
fn an_unknown_start_cancels_only_where_wrapping_cannot_matter() {
    let from_n = |flag: &str, predicate: &str| {
        let code = format!("%end = add {flag} i8 %n, 4\n %next = add {flag} i8 %i, 1");
        trips_of("i8", "%n", &format!("{code}\n %more = icmp {predicate} i8 %next, %end"))
    };
    assert_eq!([from_n("", "ne"), from_n("nsw", "slt")], [Some(Exact(4)); 2]);
    assert_eq!([from_n("", "slt"), from_n("nsw", "ult")], [None; 2]);
    assert_eq!(trips_of("i8", "%n", "%next = add i8 %i, 1\n %more = icmp ne i8 %next, 4"), None);
    assert_eq!(trips_of("i8", "0", "%next = add i8 %i, 1\n %more = icmp ne i8 %next, %n"), None);
    // From -100, the variable reaches `%n + 200` without wrapping, but the offset does not fit in its type.
    let far = "%half = add nsw i8 %n, 100\n %end = add nsw i8 %half, 100\n %next = add nsw i8 %i, 1";
    assert_eq!(trips_of("i8", "%n", &format!("{far}\n %more = icmp slt i8 %next, %end")), None);
    let long_steps = "%end = add nsw i8 %n, 120\n %next = add nsw i8 %i, 100\n %more = icmp slt i8 %next, %end";
    assert_eq!(trips_of("i8", "%n", long_steps), None);
}

#[test]
fn pointers_count_from_one_base() {
    let walk = |base: &str, flag: &str, predicate: &str| {
        let code = format!(
            "%end = getelementptr {flag} i32, ptr {base}, i64 10\n %next = getelementptr {flag} i8, ptr %i, i32 8"
        );
        trips_of("ptr", "%p", &format!("{code}\n %more = icmp {predicate} ptr %next, %end"))
    };
    assert_eq!([walk("%p", "", "ne"), walk("%p", "inbounds", "ult")], [Some(Exact(5)); 2]);
    assert_eq!([walk("%p", "", "ult"), walk("%p", "inbounds", "slt"), walk("@table", "inbounds", "ne")], [None; 3]);
    let back = "%next = getelementptr i32, ptr %i, i64 -1\n %more = icmp ne ptr %next, @table";
    assert_eq!(trips_of("ptr", "getelementptr (i32, ptr @table, i64 10)", back), Some(Exact(10)));
}

const COUNTER: &str = "%i = phi i8 [ 0, %entry ], [ %next, %latch ]\n %next = add i8 %i, 1\n %low = icmp ult i8 %i, 6";

#[test]
fn only_an_exit_that_every_iteration_passes_counts() {
    let with = |code: &str| trips(&looping("", &format!("{COUNTER}\n{code}")));
    let test = "test: br i1 %low, label %latch, label %done";
    assert_eq!(with(&format!("br i1 %c, label %test, label %done\n{test}")), Some(AtMost(7)));
    assert_eq!(with(&format!("br i1 %c, label %test, label %latch\n{test}")), None);
    assert_eq!(
        with(&format!("%three = icmp eq i8 %i, 3\n br i1 %three, label %done, label %test\n{test}")),
        Some(Exact(4))
    );
    let inner = |to: &str| {
        format!("br label %inner\n inner: switch i8 %n, label %inner [ i8 0, label %test i8 1, label {to} ]")
    };
    assert_eq!(with(&format!("{}\n{test}", inner("%done"))), Some(AtMost(7)));
    assert_eq!(with(&format!("{}\n{test}", inner("%test"))), Some(Exact(7)));
}

#[test]
fn a_test_among_others_gives_a_bound() {
    let with = |code: &str| trips(&looping("", &format!("{COUNTER}\n{code}\n br i1 %more, label %latch, label %done")));
    assert_eq!(with("%more = and i1 %c, %low"), Some(AtMost(7)));
    assert_eq!(with("%more = select i1 %c, i1 %low, i1 false"), Some(AtMost(7)));
    assert_eq!(
        with("%high = xor i1 %low, true\n %stop = or i1 %high, %c\n %more = xor i1 %stop, true"),
        Some(AtMost(7))
    );
    assert_eq!(with("%more = or i1 %c, %low"), None);
    assert_eq!(with("%more = select i1 %c, i1 true, i1 %low"), None);
}

#[test]
fn a_switch_leaves_by_a_case_or_by_default() {
    let with = |switch: &str| trips(&looping("", &format!("{COUNTER}\n switch i8 %next, {switch}")));
    assert_eq!(with("label %latch [ i8 0, label %done  i8 9, label %done  i8 2, label %latch ]"), Some(Exact(9)));
    assert_eq!(with("label %done [ i8 2, label %latch  i8 1, label %latch  i8 4, label %latch ]"), Some(Exact(3)));
    assert_eq!(with("label %done [ i8 1, label %latch ]"), Some(Exact(2)));
}

#[test]
fn all_latches_must_agree_on_the_step() {
    let with = |step: i8| {
        looping(
            "",
            &format!(
                "%i = phi i8 [ 7, %entry ], [ %down, %body ], [ %other, %latch ]
                 %q = phi ptr [ %p, %entry ], [ %r, %body ], [ %r, %latch ]
                 %more = icmp sgt i8 %i, 0\n br i1 %more, label %body, label %done
                 body: %down = add i8 %i, -2\n %other = add i8 %i, {step}\n %r = getelementptr i16, ptr %q, i8 3
                 br i1 %c, label %loop, label %latch"
            ),
        )
    };
    let variables = |module: &Module| -> Vec<String> {
        let function = module.functions().next().unwrap();
        let (tree, loops) = analyse(&function);
        let found = Induction::new(function, &tree, &loops).variables(loops.iter().next().unwrap());
        found
            .iter()
            .map(|it| format!("{} {:?} {}", function.name_of(it.phi), it.step, it.start.is_constant()))
            .collect()
    };
    assert_eq!((trips(&with(-2)), trips(&with(-1))), (Some(Exact(5)), None));
    assert_eq!(variables(&with(-2)), ["i i8 -2 true", "q i64 6 false"]);
    assert_eq!(variables(&with(-1)), ["q i64 6 false"]);
}

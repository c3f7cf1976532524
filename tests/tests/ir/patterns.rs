//! Matchers, and what they bind.

use ir_core::pattern::*;
use ir_core::prelude::*;
use ir_core::{Integer, Intrinsic};

fn parse(body: &str) -> Module {
    let head = "define void @f(i8 %a, i8 %b, i8 %c, <2 x i8> %v, ptr %p, i1 %t, float %r, i200 %w)";
    let module = Module::parse(format!("declare i8 @llvm.smax.i8(i8, i8)\n{head} {{\n{body}\nret void\n}}")).unwrap();
    ir_core::verify(&module).unwrap();
    module
}

fn only(module: &Module) -> FunctionRef<'_> {
    module.function(module.definitions()[0])
}

fn values<const N: usize>(function: FunctionRef<'_>, names: [&str; N]) -> [Value; N] {
    names.map(|name| function.find_value(name).unwrap())
}

/// Which of these constants match.
fn matching<P: Pattern>(constants: &[&'static str], pattern: impl Fn() -> P) -> Vec<&'static str> {
    let is_match = |constant: &&str| {
        let module = parse(&format!("freeze {constant}"));
        only(&module).matches(only(&module).insts().next().unwrap(), freeze(pattern()))
    };
    constants.iter().copied().filter(is_match).collect()
}

#[test]
fn commutative_operands_match_in_every_order_and_others_in_one() {
    for (product, sum) in [("%a, 2", "%m, %b"), ("2, %a", "%m, %b"), ("%a, 2", "%b, %m"), ("2, %a", "%b, %m")] {
        let module = parse(&format!("%m = mul i8 {product}\n%s = add i8 {sum}\n%d = sub i8 {sum}"));
        let (function, [x, y]) = (only(&module), &vars());
        let [a, b, s, d] = values(function, ["a", "b", "s", "d"]);
        assert!(function.matches(s, add(mul(x, 2), y)));
        assert_eq!([x.get(), y.get()], [a, b]);
        assert_eq!(function.matches(d, sub(mul(x, 2), y)), sum == "%m, %b");
        assert!(!function.matches(s, add(mul(x, 3), y)) && !function.matches(a, add(x, y)));
    }
}

#[test]
fn a_later_mismatch_reorders_an_earlier_instruction() {
    // Only one of the choices for the first product leaves a factor that the second has too.
    for (left, right) in [("%a, %b", "%a, %c"), ("%b, %a", "%a, %c"), ("%a, %b", "%c, %a"), ("%b, %a", "%c, %a")] {
        let module = parse(&format!("%l = mul i8 {left}\n%n = xor i8 %l, -1\n%m = mul i8 {right}\n%s = sub i8 %n, %m"));
        let (function, [x, y, z]) = (only(&module), &vars());
        let [a, b, c, s] = values(function, ["a", "b", "c", "s"]);
        assert!(function.matches(s, sub(xor(-1, mul(x, y)), mul(x, z))));
        assert_eq!([x.get(), y.get(), z.get()], [a, b, c]);
        assert!(!function.matches(s, sub(xor(-1, mul(x, y)), mul(x, y))));
        assert_eq!(x.try_get(), None);
        assert!(function.matches(s, when(sub(xor(mul(x, y), any()), any()), || x.get() == b)));
        assert!(function.matches(s, sub(xor(either(mul(x, b), mul(x, a)), -1), mul(any(), both(x, a)))));
    }
}

#[test]
fn a_choice_is_made_again_where_the_rest_fails() {
    let module = parse("%n = sub i8 0, %a\n%s = sub i8 %n, %n");
    let (function, [x]) = (only(&module), &vars());
    let [n, s] = values(function, ["n", "s"]);
    assert!(function.matches(s, sub(either(sub(0, x), x), x)));
    assert_eq!(x.get(), n);
}

#[test]
fn integers_match_by_either_reading_and_in_every_spelling_of_a_splat() {
    let all = [
        "i8 -1",
        "i8 0",
        "i16 255",
        "i1 true",
        "i64 -1",
        "i200 255",
        "i8 -128",
        "float 0.0",
        "float -0.0",
        "ptr null",
        "<2 x i8> splat (i8 -1)",
        "<2 x i8> <i8 -1, i8 -1>",
        "<2 x i8> <i8 -1, i8 poison>",
        "<2 x i8> <i8 0, i8 1>",
        "<2 x i7> zeroinitializer",
        "<vscale x 2 x i8> splat (i8 64)",
        "{ i8 } zeroinitializer",
        "i8 %a",
        "i8 undef",
        "<2 x i8> poison",
    ];
    let splats = ["<2 x i8> splat (i8 -1)", "<2 x i8> <i8 -1, i8 -1>"];
    assert_eq!(matching(&all, || 255), [&["i8 -1", "i16 255", "i200 255"], &splats[..]].concat());
    assert_eq!(matching(&all, || -1), [&["i8 -1", "i1 true", "i64 -1"], &splats[..]].concat());
    assert_eq!(matching(&all, || integer(satisfies(Integer::is_all_ones))), matching(&all, || signed(-1)));
    assert_eq!(matching(&all, || unsigned(255)), matching(&all, || 255));
    assert_eq!(matching(&all, || u64::MAX), ["i64 -1"]);
    assert_eq!(matching(&all, || either(256, -129)), [""; 0]);
    assert_eq!(matching(&all, || true), ["i1 true"]);
    assert_eq!(matching(&all, || false), [""; 0]);
    assert_eq!(matching(&all, || 0), ["i8 0", "<2 x i7> zeroinitializer"]);
    assert_eq!(
        matching(&all, zero),
        ["i8 0", "float 0.0", "ptr null", "<2 x i7> zeroinitializer", "{ i8 } zeroinitializer"]
    );
    assert_eq!(matching(&all, || power_of_two(any())), ["i1 true", "i8 -128", "<vscale x 2 x i8> splat (i8 64)"]);
    assert_eq!(matching(&all, || power_of_two(7)), ["i8 -128"]);
    assert_eq!(matching(&all, || splat(-1)), splats);
    assert_eq!(matching(&all, || splat(0)), ["<2 x i7> zeroinitializer"]);
    assert_eq!((matching(&all, undef), matching(&all, poison)), (vec!["i8 undef"], vec!["<2 x i8> poison"]));
    assert_eq!(matching(&all, || constant(any())).len(), all.len() - 1);
    assert_eq!(matching(&all, || typed(TypeId::I16, any())), ["i16 255"]);
}

#[test]
fn floats_match_bit_for_bit() {
    let all = ["float 0.0", "float -0.0", "half 0.5", "<2 x double> splat (double 0.5)", "i32 0"];
    assert_eq!(matching(&all, || 0.0), ["float 0.0"]);
    assert_eq!(matching(&all, || -0.0), ["float -0.0"]);
    assert_eq!(matching(&all, || 0.5), ["half 0.5", "<2 x double> splat (double 0.5)"]);
}

#[test]
fn a_value_that_is_spread_is_a_splat() {
    let module = parse(
        "%first = insertelement <2 x i8> poison, i8 %a, i64 0
         %second = insertelement <2 x i8> poison, i8 %a, i64 1
         %good = shufflevector <2 x i8> %first, <2 x i8> poison, <4 x i32> zeroinitializer
         %lane = shufflevector <2 x i8> %second, <2 x i8> poison, <2 x i32> zeroinitializer
         %mask = shufflevector <2 x i8> %first, <2 x i8> poison, <2 x i32> <i32 0, i32 1>",
    );
    let function = only(&module);
    let [a] = values(function, ["a"]);
    assert_eq!(
        values(function, ["good", "lane", "mask"]).map(|it| function.matches(it, splat(a))),
        [true, false, false]
    );
}

#[test]
fn debug_uses_are_no_uses() {
    let module = Module::parse(
        "define void @f(i8 %a) {
           %once = add i8 %a, 1
           %twice = add i8 %once, 1
           %never = add i8 %twice, %twice
             #dbg_value(i8 %once, !0, !DIExpression(), !0)
             #dbg_value(i8 %never, !0, !DIExpression(), !0)
           ret void
         }
         !0 = !{}",
    )
    .unwrap();
    let function = only(&module);
    let is_used_once = values(function, ["a", "once", "twice", "never"]).map(|it| function.matches(it, one_use(any())));
    assert_eq!(is_used_once, [true, true, false, false]);
}

const SHAPES: &str = "
    entry:
      %less = icmp ult i8 %a, 5
      %wide = zext nneg i8 %a to i32
      %at = getelementptr [2 x i8], ptr %p, i64 0, i8 %b
      %max = call i8 @llvm.smax.i8(i8 %a, i8 0)
      %big = mul i200 1361129467683753853853498429727072845824, %w
      br i1 %less, label %then, label %end
    then:
      switch i8 %a, label %end [ i8 7, label %other ]
    other:
      br label %end
    end:
      %joined = phi i8 [ 1, %entry ], [ %a, %then ], [ %b, %other ]";

fn match_every_shape(function: FunctionRef<'_>, ids: [Value; 9], blocks: [BlockId; 4]) {
    let ([a, b, p, less, wide, at, max, big, joined], [entry, then, other, end]) = (ids, blocks);
    let last = |block| function.terminator(block).unwrap();
    let ([x, y], predicate, ty, target, exponent) = (&vars(), &Var::new(), &Var::new(), &Var::new(), &Var::new());

    assert!(function.matches(less, icmp(predicate, x, 5)) && predicate.get() == IntPredicate::Ult);
    assert!(!function.matches(less, icmp(IntPredicate::Eq, x, 5)) && !function.matches(less, icmp(any(), 5, x)));
    assert!(function.matches(wide, zext(a, ty).filter(|cast| cast.nneg)) && ty.get() == TypeId::I32);
    assert!(!function.matches(wide, zext(a, any()).with(|cast| cast.nneg, false)));
    assert!(
        function.matches(at, getelementptr(any(), p, (0, b))) && function.matches(at, getelementptr(ty, p, [x, y]))
    );
    assert!(!function.matches(at, getelementptr(any(), p, [0])) && !function.matches(at, getelementptr(any(), p, ())));
    assert!(function.matches(max, intrinsic(Intrinsic::Smax, (a, 0))) && function.matches(max, call(any(), x, (a, y))));
    assert!(!function.matches(max, intrinsic(Intrinsic::Smin, any())));
    assert!(function.matches(big, mul(x, power_of_two(exponent))) && exponent.get() == 130);
    assert!(function.matches(last(entry), br((icmp(any(), a, 5), target, end))) && target.get() == Successor(then));
    assert!(function.matches(last(other), br((end,))) && !function.matches(last(entry), br((any(),))));
    assert!(function.matches(last(then), switch(a, end, [(7, other)])));
    assert!(function.matches(joined, phi(any(), ((1, entry), (a, any()), any()))));
    assert!(function.matches(last(end), ret(None)) && !function.matches(last(end), ret(some(any()))));
}

#[test]
fn fields_of_every_shape_match_with_no_allocation() {
    let module = parse(SHAPES);
    let function = only(&module);
    let ids = values(function, ["a", "b", "p", "less", "wide", "at", "max", "big", "joined"]);
    let blocks = ["entry", "then", "other", "end"].map(|name| function.find_block(name).unwrap());
    assert_eq!(allocation_counter::measure(|| match_every_shape(function, ids, blocks)).count_total, 0);
}

#[test]
fn backtracking_and_constants_allocate_nothing() {
    let module = parse(
        "%l = mul i8 %b, %a\n%m = mul i8 4, %a\n%s = add i8 %l, %m
         %z = and <2 x i8> zeroinitializer, %v\n%h = fmul float 0.5, %r",
    );
    let function = only(&module);
    let [s, z, h] = values(function, ["s", "z", "h"]);
    let count = allocation_counter::measure(|| {
        let [x, y] = &vars();
        assert!(function.matches(s, add(one_use(mul(x, power_of_two(2))), mul(x, y))));
        assert!(function.matches(z, and(x, splat(zero()))) && function.matches(h, fmul(x, 0.5)));
    });
    assert_eq!(count.count_total, 0);
}

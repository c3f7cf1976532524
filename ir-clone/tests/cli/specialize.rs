use crate::support::*;

const POWER: &str = "define i32 @power(i32 %base, i32 %exponent) {
      %square = icmp eq i32 %exponent, 2
      %factor = select i1 %square, i32 %base, i32 1
      %r = mul i32 %base, %factor
      ret i32 %r
    }
    define i32 @main(i32 %x) {
      %a = call i32 @power(i32 %x, i32 2)
      %b = call i32 @power(i32 %a, i32 1)
      %c = call i32 @power(i32 %b, i32 2)
      %d = call i32 @power(i32 %c, i32 %x)
      ret i32 %d
    }";

#[test]
fn each_case_is_specialised_or_refused() {
    let refusals = [
        ("blockaddress_table", "addresses of its blocks"),
        ("musttail_chain", "musttail"),
        ("noduplicate_call", "noduplicate"),
        ("weak_callee", "linker may replace"),
    ];
    for (name, text) in cases() {
        let summary = done(&["specialize", "--auto"], &text).stderr;
        let reason = refusals.iter().find(|(refused, _)| *refused == name).map(|(_, reason)| reason);
        assert!(reason.map_or(!summary.contains("skipped"), |reason| summary.contains(reason)), "{name}: {summary}");

        let Some(header) =
            text.lines().find(|line| line.starts_with("define") && line.contains("@f(") && !line.contains("@f()"))
        else {
            continue;
        };
        let outcome = run(&["specialize", "-f", "f", "--bind", "0=zeroinitializer", "--as", "copy"], &text);
        match reason {
            Some(reason) => {
                assert!(outcome.status == 1 && outcome.stderr.contains(reason), "{name}: {}", outcome.stderr)
            }
            None => assert!(outcome.stdout.contains("@copy("), "{name}, {header}: {}", outcome.stderr),
        }
    }
}

#[test]
fn a_parameter_is_bound_by_name_or_position() {
    for binding in ["exponent=2", "%exponent=2", "1=2"] {
        let outcome = done(&["specialize", "-f", "power", "--bind", binding, "--as", "square", "--redirect"], POWER);
        assert_holds(definition(&outcome.stdout, "square"), &["@square(i32 %base) {\n  %r = mul i32 %base, %base"]);
        assert_eq!(outcome.stderr, "made 1 specialised function and redirected 2 calls\n");
    }
}

#[test]
fn auto_makes_one_copy_per_distinct_binding() {
    let outcome = done(&["specialize", "--auto"], POWER);
    assert_eq!(outcome.stderr, "made 2 specialised functions and redirected 3 calls\n");
    assert_holds(
        &outcome.stdout,
        &[
            "define internal i32 @power.specialized(",
            "%b = call i32 @power.specialized.1(i32 %a)",
            "%d = call i32 @power(",
        ],
    );
    assert_holds(
        &done(&["specialize", "--auto", "--max-size", "3"], POWER).stderr,
        &["made 0", "skipped @power: it has over 3 instructions"],
    );
}

#[test]
fn auto_binds_no_local_symbol_that_is_discarded_with_a_comdat() {
    let module = "$shared = comdat any
        $own = comdat nodeduplicate
        @shared = linkonce_odr global i32 0, comdat
        @alias = internal alias i32, ptr @shared
        @own = internal global i32 0, comdat
        define i32 @read(ptr %p) { %r = load i32, ptr %p  ret i32 %r }
        define linkonce_odr i32 @member() comdat($shared) { %r = call i32 @read(ptr @alias)  ret i32 %r }
        define i32 @main() { %r = call i32 @read(ptr @own)  ret i32 %r }";
    let outcome = done(&["specialize", "--auto"], module);
    assert_holds(&outcome.stdout, &["call i32 @read(ptr @alias)", "load i32, ptr @own"]);
}

#[test]
fn a_bad_binding_names_its_cause() {
    let refusal = |binding| refused(&["specialize", "-f", "power", "--bind", binding], POWER);
    assert_holds(&refusal("exp=2"), &["no parameter `exp`; it has [0 base, 1 exponent]"]);
    assert_holds(&refusal("base=null"), &["`null` is no constant of type i32"]);
    for args in [
        &["-f", "power"][..],
        &["--bind", "0=1"],
        &["-f", "power", "--bind", "base"],
        &["-f", "power", "--auto", "--bind", "0=1"],
    ] {
        assert_eq!(run(&[&["specialize"], args].concat(), POWER).status, 2, "{args:?}");
    }
}

#[test]
fn a_pruned_copy_drops_unreachable_cycles_and_keeps_calling_the_original() {
    let copy = |name| done(&["specialize", "-f", "f", "--bind", "0=3", "--as", "copy"], case(name)).stdout;
    assert_holds(definition(&copy("self_recursion"), "copy"), &["call i32 @f(i32 2, "]);
    assert_holds(definition(&copy("blockaddress_local"), "copy"), &["blockaddress(@copy, %low)"]);
    assert_holds(&copy("comdat_group"), &["define internal i32 @copy() {"]);
    assert!(!definition(&copy("unreachable_self_reference"), "copy").contains("phi"));
}

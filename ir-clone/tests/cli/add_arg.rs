use crate::support::*;

const ADD: [&str; 7] = ["add-arg", "--name", "ctx", "--type", "i64", "--value", "7"];

fn add(more: &[&str], input: impl AsRef<[u8]>) -> String {
    done(&[&ADD, more].concat(), input).stdout
}

fn thread(name: &str) -> String {
    add(&["--thread"], case(name))
}

#[test]
fn each_case_is_changed_or_refused() {
    let always = [("byval_varargs", "variadic"), ("va_start_callee", "variadic"), ("weak_callee", "interposable")];
    assert_refuses_exactly(&[&ADD[..], &["--thread"]].concat(), &always);
    assert_refuses_exactly(&ADD, &[&always[..], &[("musttail_chain", "musttail")]].concat());
    assert_refuses_exactly(&[&ADD[..], &["--thread", "--whole-program"]].concat(), &[("weak_callee", "interposable")]);
}

#[test]
fn calls_pass_the_constant_or_their_own() {
    let plain = add(&[], case("self_recursion"));
    assert_holds(
        definition(&plain, "f.body"),
        &["@f.body(i32 %n.less, i32 %heavier, i64 7)", "icmp eq ptr %seen, @f\n"],
    );
    let threaded = add(&["--thread", "-f", "f"], case("self_recursion"));
    assert_holds(definition(&threaded, "f.body"), &["@f.body(i32 %n.less, i32 %heavier, i64 %ctx)"]);
    assert_holds(definition(&threaded, "main"), &["@f.body(i32 4, i32 3, i64 7)"]);
}

#[test]
fn a_callee_that_was_not_named_is_only_skipped() {
    let outcome = done(&[&ADD[..], &["--thread", "-f", "main"]].concat(), case("weak_callee"));
    assert_holds(
        &outcome.stderr,
        &["changed 1 function, rebuilt 0 calls and added 1 forwarder\nskipped @f: it is interposable"],
    );
    assert_holds(&outcome.stdout, &["define weak i32 @f(i32 %x, ptr %frame.out)"]);
}

#[test]
fn aliases_and_ifuncs_reach_the_old_signature() {
    let output = thread("alias_ifunc");
    let kept = ["@near = alias i32 (i32), ptr @f\n", "ifunc i32 (i32), ptr @resolver\n", "ret ptr @square\n"];
    assert_holds(&output, &kept);
    assert_holds(
        &output,
        &["define i32 @f(i32 %x)", "define internal ptr @resolver()", "define internal i32 @square(i32 %x)"],
    );
}

#[test]
fn block_addresses_stay_with_the_body() {
    assert_holds(
        &thread("blockaddress_table"),
        &["[ptr blockaddress(@f.body, %low), ptr blockaddress(@f.body, %high)]"],
    );
}

#[test]
fn the_parameter_goes_before_variadic_arguments() {
    let output = add(&["--whole-program"], case("byval_varargs"));
    assert_holds(
        &output,
        &["%scale, i64 %ctx, ...)", "i64 10, i64 7, i64 9, i64 2, ptr byval(%Triple) align 8 @extra)"],
    );
}

#[test]
fn the_symbol_stays_in_its_comdat() {
    let forwarded =
        ["define linkonce_odr hidden i32 @f(i32 %x) comdat {", "define internal i32 @f.body(i32 %x, i64 %ctx) {"];
    assert_holds(&thread("comdat_group"), &forwarded);
    let in_place = ["define linkonce_odr hidden i32 @f(i32 %x, i64 %ctx) comdat {", "define i32 @main() {"];
    assert_holds(&add(&["--whole-program"], case("comdat_group")), &in_place);
}

#[test]
fn rebuilt_calls_keep_their_kind_and_bundles() {
    let output = thread("convergent_token");
    assert_holds(definition(&output, "main.body"), &["@f.body(i32 4, i64 %ctx) [ \"convergencectrl\"(token %token) ]"]);
    assert_holds(definition(&output, "f"), &["convergence.entry()", "\"convergencectrl\"("]);
    assert_holds(
        &thread("operand_bundles"),
        &["i64 %ctx) [ \"deopt\"(i32 11) ]", "i64 %ctx) [ \"house.rule\"(i32 %x) ]"],
    );
    assert_holds(&thread("musttail_chain"), &["musttail call i64 @g.body(i64 %less, i64 %acc, i64 %ctx)"]);
    assert_holds(&thread("prefix_prologue_personality"), &["invoke void @touch.body(i64 %ctx)"]);
    assert_holds(&thread("call_site_attributes"), &["call nonnull ptr @f.body(ptr readonly %t, i64 %ctx)"]);
}

#[test]
fn data_before_the_code_stays_with_the_address() {
    let output = thread("prefix_prologue_personality");
    let has = |name| ["prefix ", "prologue ", "personality "].map(|word| definition(&output, name).contains(word));
    assert_eq!((has("f"), has("f.body")), ([true, true, false], [false, true, true]));
    assert_holds(definition(&output, "f"), &["ptrtoint (ptr @f to i64)"]);
}

#[test]
fn the_type_and_the_value_are_checked() {
    let module = "%T = type { i8, ptr }\n@g = global i8 0\ndefine void @f() { ret void }";
    let args = |ty, value| ["add-arg", "--name", "%a b", "--type", ty, "--value", value];
    assert_holds(&done(&args("i8", "-3"), module).stdout, &["@f.body(i8 %\"a b\")", "@f.body(i8 -3)"]);
    assert_holds(&done(&args("%T", "{ i8 1, ptr @f }"), module).stdout, &["@f.body(%T { i8 1, ptr @f })"]);
    assert_holds(&refused(&args("int", "1"), module), &["--type int"]);
    assert_holds(&refused(&args("i8", "null"), module), &["--value null"]);
    assert_holds(&refused(&args("ptr", "@missing"), module), &["@missing"]);
    assert_holds(&refused(&args("token", "none"), module), &["token"]);
    assert_eq!(run(&["add-arg", "--name", "a", "--type", "i8"], module).status, 2);
}

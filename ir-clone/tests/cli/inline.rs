use crate::support::*;

fn inline(name: &str) -> String {
    done(&["inline"], case(name)).stdout
}

/// The attribute group of a definition.
fn attributes_of<'a>(module: &'a str, name: &str) -> &'a str {
    let group = definition(module, name).lines().next().unwrap().split(' ').find(|word| word.starts_with('#')).unwrap();
    module.lines().find(|line| line.starts_with(&format!("attributes {group} "))).unwrap()
}

#[test]
fn each_case_is_inlined_or_refused() {
    assert_refuses_exactly(
        &["inline", "--ignore-noinline"],
        &[
            ("blockaddress_local", "indirectbr"),
            ("blockaddress_table", "indirectbr"),
            ("byval_varargs", "va_start"),
            ("noduplicate_call", "noduplicate"),
            ("operand_bundles", "operand bundle"),
            ("personality_mismatch", "exceptions in different ways"),
            ("returns_twice", "returns twice"),
            ("va_start_callee", "va_start"),
            ("weak_callee", "linker may replace"),
        ],
    );
}

#[test]
fn flags_pick_the_calls() {
    let summary = |args: &[&str]| done(&[&["inline"], args].concat(), case("debug_assign_ids")).stderr;
    assert_eq!(summary(&[]), "inlined 2 calls\nskipped @grow in @f: the callee or the call is `noinline`\n");
    assert_eq!(summary(&["--ignore-noinline"]), "inlined 3 calls\n");
    assert_eq!(summary(&["--ignore-noinline", "--into", "f"]), "inlined 1 call\n");
    assert_eq!(summary(&["-f", "f", "--max-size", "6"]), "inlined 2 calls\n");
    // By the time of its calls, @f has grown by the body of @grow.
    assert_holds(
        &summary(&["--ignore-noinline", "--max-size", "6"]),
        &["inlined 1 call\n", "@f in @main: it has over 6 instructions"],
    );
    assert_holds(
        &refused(&["inline", "-f", "grow"], case("debug_assign_ids")),
        &["cannot inline @grow in @f: the callee or the call is `noinline`"],
    );
}

#[test]
fn nothing_of_the_site_moves_where_it_does_not_hold() {
    assert_holds(
        definition(&inline("call_site_attributes"), "main"),
        &["@scribble(ptr byval(%Triple) align 8 %t)", "= call ptr @lookup()"],
    );
    assert_holds(
        definition(&inline("call_site_metadata"), "main"),
        &["%mine = load i32, ptr %q\n", "store i32 %mine, ptr @sink, !noalias"],
    );
}

#[test]
fn the_sites_token_replaces_the_entry() {
    let output = inline("convergent_token");
    let main = definition(&output, "main");
    assert_eq!(main.matches("convergence.entry").count(), 1);
    assert_holds(main, &["@twice(i32 5) [ \"convergencectrl\"(token %token) ]"]);
    assert_eq!(
        definition(&inline("convergent_join"), "main").matches("@meet(").count(),
        definition(&case("convergent_join"), "main").matches("@f(").count()
    );
}

#[test]
fn debug_info_is_per_site() {
    assert_eq!(inline("debug_assign_ids").matches("distinct !DIAssignID()").count(), 9);
    assert_holds(definition(&inline("debug_missing_locations"), "main"), &["@leaf(i32 %x), !dbg !7"]);
    assert_eq!(inline("debug_static_local_types").matches("!DIGlobalVariable(").count(), 1);
}

#[test]
fn the_caller_assumes_only_what_both_allow() {
    let output = inline("function_attribute_merge");
    let attributes = attributes_of(&output, "main");
    assert_holds(attributes, &["null_pointer_is_valid", "sspstrong", "\"min-legal-vector-width\"=\"256\""]);
    assert!(
        !attributes.contains("mustprogress") && !attributes.contains("\"no-nans-fp-math\"=\"true\""),
        "{attributes}"
    );
    assert_holds(definition(&inline("personality_mismatch"), "bare"), &["personality ptr @__gxx_personality_v0"]);
}

#[test]
fn musttail_stays_only_under_musttail() {
    let output = done(&["inline", "-f", "f"], case("musttail_chain")).stdout;
    assert!(
        definition(&output, "g").contains("musttail call i64 @g(") && !definition(&output, "main").contains("tail"),
        "{output}"
    );
}

#[test]
fn each_call_has_its_own_domain_and_scopes() {
    assert_eq!(inline("noalias_params_twice").matches("distinct !{").count(), 3 * 3);
}

#[test]
fn outer_deopt_state_goes_first() {
    assert_holds(
        &inline("operand_bundles"),
        &["\"deopt\"(i32 11, i32 22, i32 %x)", "@f(i32 4, ptr %cell) [ \"house.rule\""],
    );
}

#[test]
fn counts_move_and_branch_weights_stay() {
    let output = inline("profile_counts");
    let calls = [
        "i32 300}",
        "i64 600, i64 1111, i64 450, i64 2222, i64 150}",
        "i32 100}",
        "i64 200, i64 1111, i64 150, i64 2222, i64 50}",
    ];
    assert_holds(
        &output,
        &[&["\"function_entry_count\", i64 750}", "!3 = !{!\"branch_weights\", i32 2, i32 3}"], &calls[..]].concat(),
    );
    assert_eq!(output.matches("!prof !3").count(), 2);
}

#[test]
fn calls_that_double_at_each_level_stop_at_the_budget() {
    let level = |n: usize| format!("define void @f{}() {{ call void @f{n}()  call void @f{n}()  ret void }}\n", n + 1);
    let input = (0..60).map(level).collect::<String>() + "define void @f0() { fence seq_cst  fence acquire  ret void }";
    let size = |args: &[&str]| done(args, &input).stdout.lines().filter(|line| line.starts_with("  ")).count();
    let [usual, raised] = [size(&["inline"]), size(&["inline", "--max-growth", "8"])];
    assert!((10_000..=150_000).contains(&usual) && raised > usual && raised <= 350_000, "{usual}, {raised}");
}

use crate::support::*;

fn duplicate(name: &str) -> String {
    done(&["duplicate", "-f", "f", "--as", "copy", "--redirect"], case(name)).stdout
}

#[test]
fn each_case_is_copied_or_refused() {
    assert_refuses_exactly(
        &["duplicate", "--redirect"],
        &[
            ("blockaddress_table", "addresses of its blocks"),
            ("noduplicate_call", "noduplicate"),
            ("weak_callee", "linker may replace"),
        ],
    );
}

#[test]
fn the_summary_says_what_was_done_and_skipped() {
    assert_eq!(
        done(&["duplicate", "--redirect"], case("noduplicate_call")).stderr,
        "duplicated 1 function and redirected 0 calls\nskipped @f: it has a `noduplicate` call\n"
    );
}

#[test]
fn a_copy_takes_the_addresses_of_its_own_blocks() {
    let output = duplicate("blockaddress_local");
    assert_eq!(definition(&output, "copy").matches("blockaddress(@copy, ").count(), 3);
    assert_eq!(definition(&output, "f").matches("blockaddress(@f, ").count(), 3);
}

#[test]
fn a_copy_of_what_other_modules_define_too_is_internal() {
    assert_holds(&duplicate("comdat_group"), &["define internal i32 @copy(i32 %x) {"]);
    for linkage in ["available_externally", "weak", "weak_odr dllexport", "linkonce protected"] {
        let output = done(&["duplicate"], format!("define {linkage} void @f() {{ ret void }}")).stdout;
        assert_holds(&output, &["define internal void @f.copy()"]);
    }
}

#[test]
fn only_calls_are_redirected() {
    let output = duplicate("self_recursion");
    assert_holds(&output, &["@registered = global ptr @f"]);
    assert_holds(definition(&output, "copy"), &["icmp eq ptr %seen, @f"]);
    assert_eq!(definition(&output, "main").matches("call i32 @copy(").count(), 2);

    let plain = done(&["duplicate"], case("self_recursion")).stdout;
    assert_holds(definition(&plain, "f.copy"), &["call i32 @f("]);
}

#[test]
fn a_copy_has_its_own_scopes_and_shares_the_rest() {
    let output = duplicate("debug_scopes");
    let counts = [
        "!DISubprogram(name: \"f\"",
        "!DILexicalBlock(",
        "!DILocalVariable(",
        "!DILabel(",
        "!DICompileUnit(",
        "!DIBasicType(",
    ];
    assert_eq!(counts.map(|node| output.matches(node).count()), [2, 6, 8, 2, 1, 1]);

    let output = duplicate("debug_static_local_types");
    assert_eq!(
        ["!DICompileUnit(", "!DIGlobalVariable(", "!DICompositeType("].map(|node| output.matches(node).count()),
        [1, 1, 1]
    );
    assert_eq!(duplicate("debug_assign_ids").matches("distinct !DIAssignID()").count(), 6);
}

#[test]
fn a_copy_keeps_the_operands_of_the_function() {
    let output = duplicate("prefix_prologue_personality");
    let header = |name| definition(&output, name).lines().next().unwrap().split_once('(').unwrap().1.to_owned();
    assert_holds(&header("copy"), &["prefix", "prologue", "personality"]);
    // The prefix measures from its own function.
    assert_eq!(header("copy"), header("f").replace("ptr @f to", "ptr @copy to"));
}

#[test]
fn the_diff_is_only_the_copy() {
    let before = done(&["print"], case("debug_scopes")).stdout;
    let after = done(&["duplicate", "-f", "f"], &before).stdout;
    let mut later = after.lines();
    assert!(before.lines().all(|line| later.any(|kept| kept == line)), "{after}");
}

use crate::support::{assert_holds, cases, done, refused};

const BROKEN: &str = "
define i32 @f(i1 %0) {
  br i1 %0, label %2, label %4
2:
  %3 = add i32 1, 2
  br label %4
4:
  ret i32 %3
}
declare void @g(i32 nonnull)
";

#[test]
fn a_valid_module_gives_no_output() {
    for (name, text) in cases() {
        let outcome = done(&["verify"], text);
        assert_eq!(outcome.stdout + &outcome.stderr, "", "{name}");
    }
}

#[test]
fn every_fault_is_listed_with_its_place() {
    let faults = [
        "\nin @f, block %4: operand 0 is defined in block %2, and does not dominate this use\n    ret i32 %3\n",
        "\nin @g: in the attributes of parameter 0, `nonnull` does not suit the type\n",
    ];
    assert_holds(&refused(&["verify"], BROKEN), &faults);
}

#[test]
fn other_commands_verify_unless_told_not_to() {
    assert_holds(&refused(&["print"], BROKEN), &["does not dominate"]);
    assert_holds(&done(&["print", "--no-verify"], BROKEN).stdout, &["ret i32 %3"]);
}

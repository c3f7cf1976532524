//! Finding functions: `list`, demangled names and `--match`.

use serde_json::{Value, json};

use crate::support::*;

const MODULE: &str = r#"
declare void @outside()
define linkonce_odr i32 @_ZN2ns3addEii(i32 %a, i32 %b) { %r = add i32 %a, %b  ret i32 %r }
define void @_ZN2ns3addEv() { ret void }
define internal void @_ZN5regex4find17h0123456789abcdefE() { ret void }
define void @"two\0Alines\1B"() { ret void }
"#;

#[test]
fn each_definition_has_a_line() {
    let expected = r#"      2  linkonce_odr  @_ZN2ns3addEii  ns::add(int, int)
      1  external      @_ZN2ns3addEv  ns::add()
      1  internal      @_ZN5regex4find17h0123456789abcdefE  regex::find
      1  external      @"two\0Alines\1B"
"#;
    assert_eq!(done(&["list"], MODULE).stdout, expected);
    assert_eq!(done(&["list", "--declarations", "--match", "out*"], MODULE).stdout, "      -  external  @outside\n");
}

#[test]
fn json_has_the_same() {
    let listed: Value = serde_json::from_str(&done(&["list", "--json", "-f", "regex::find"], MODULE).stdout).unwrap();
    let expected = json!([{
        "name": "_ZN5regex4find17h0123456789abcdefE", "demangled": "regex::find", "linkage": "internal",
        "defined": true, "instructions": 1, "blocks": 1,
    }]);
    assert_eq!(listed, expected);
}

#[test]
fn a_function_is_named_by_its_symbol_in_any_spelling_or_as_in_the_source() {
    for name in ["ns::add(int, int)", "@_ZN2ns3addEii", "@\"_ZN2ns3add\\45ii\""] {
        assert_holds(&done(&["duplicate", "-f", name, "--as", "copy"], MODULE).stdout, &["i32 @copy(i32 %a"]);
    }
    assert_holds(&refused(&["duplicate", "-f", "ns::add"], MODULE), &["2 functions are called", "(ns::add())"]);
    assert_holds(&refused(&["duplicate", "-f", "regex::fnd"], MODULE), &["did you mean", "(regex::find)"]);
}

#[test]
fn a_glob_may_pick_many_or_none() {
    assert_holds(&done(&["duplicate", "--match", "ns::*"], MODULE).stderr, &["duplicated 2 functions"]);
    assert_eq!(done(&["duplicate", "--match", "nothing?"], MODULE).stdout, done(&["print"], MODULE).stdout);
}

#[test]
fn messages_hold_no_control_bytes() {
    let told = done(&["duplicate", "-v", "--match", "two*"], MODULE).stderr;
    assert!(told.lines().count() == 2 && told.contains("two\\0Alines\\1B"), "{told}");
}

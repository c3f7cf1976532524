use crate::support::*;

#[test]
fn each_case_is_drawn_with_every_instruction() {
    for (name, text) in cases() {
        let (picture, module) = (done(&["dot"], &text).stdout, done(&["print"], &text).stdout);
        assert_eq!(picture.matches("subgraph cluster").count(), module.matches("\ndefine ").count(), "{name}");
        let results = module.lines().filter(|line| line.starts_with("  %")).filter_map(|line| line.split_once('='));
        assert_holds(&picture, &results.map(|(result, _)| result).collect::<Vec<_>>());
    }
}

#[test]
fn edges_say_when_they_are_taken() {
    let text = "declare void @g()
        define void @f(i8 %x, i1 %c) personality ptr @g {
        entry:\n  switch i8 %x, label %exit [ i8 -1, label %loop  i8 2, label %loop ]
        loop:\n  br i1 %c, label %loop, label %call
        call:\n  invoke void @g() to label %exit unwind label %pad
        pad:\n  landingpad i8 cleanup\n  br label %exit
        exit:\n  ret void
        dead:\n  br label %dead
        }";
    let outcome = done(&["dot", "-f", "f"], text);
    let edges: Vec<&str> = outcome.stdout.lines().map(str::trim).filter(|line| line.contains(" -> ")).collect();
    let expected = [
        r#"f0b0 -> f0b4 [label="default\l"];"#,
        r#"f0b0 -> f0b1 [label="-1, 2\l"];"#,
        r#"f0b1 -> f0b1 [label="true\l" color=blue fontcolor=blue];"#,
        r#"f0b1 -> f0b2 [label="false\l"];"#,
        r#"f0b2 -> f0b4 [label="normal\l"];"#,
        r#"f0b2 -> f0b3 [label="unwind\l"];"#,
        r#"f0b3 -> f0b4 [label=""];"#,
        r#"f0b5 -> f0b5 [label=""];"#,
    ];
    assert_eq!(edges, expected);
    assert_holds(&outcome.stdout, &[r#"f0b5 [label="%dead:\l  br label %dead\l" style=dashed"#]);
    assert_eq!(outcome.stderr, "drew 1 function\n");
    assert_holds(&refused(&["dot", "-f", "g"], text), &["cannot draw @g", "declaration"]);
}

#[test]
fn names_and_strings_stay_text() {
    let text = r#"define void @"a\22]; x -> y"() { "<b>{|}\5CN&lt;\0A": call void asm "\5Cl", ""()  ret void }"#;
    assert_holds(
        &done(&["dot"], text).stdout,
        &[
            r#"label="@\"a\\22]; x -> y\"\l";"#,
            r#"[label="%\"<b>{|}\\\\N&amp;lt;\\0A\":\l  call void asm \"\\\\l\", \"\"()\l"#,
        ],
    );
}

#[test]
fn a_long_line_is_broken_and_loses_nothing() {
    let name = "n".repeat(20_000);
    let picture = done(&["dot"], format!("define void @{name}() {{ ret void }}")).stdout;
    let label = picture.lines().find(|line| line.contains("label=\"@")).unwrap();
    assert!(label.split("\\l").all(|line| line.len() < 120));
    assert_holds(&label.replace("\\l      ", ""), &[&name]);
}

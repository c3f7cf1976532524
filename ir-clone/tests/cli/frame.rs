//! The rules that hold for every command.

use std::fs;
use std::process::Stdio;

use crate::support::*;

const SAMPLE: &str = include_str!("../../samples/sum.ll");

#[test]
fn no_file_and_a_dash_are_standard_input() {
    let printed = done(&["print"], SAMPLE).stdout;
    assert_holds(&printed, &["define i32 @sum(i32 %n) {"]);
    assert_eq!(done(&["print", "-"], SAMPLE).stdout, printed);
}

#[test]
fn the_output_may_be_the_input_and_a_failure_leaves_it_whole() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("in.ll");
    fs::write(&file, SAMPLE).unwrap();
    let path = file.to_str().unwrap();

    refused(&["duplicate", path, "-f", "sum", "--as", "main", "-o", path], "");
    assert_eq!(fs::read_to_string(&file).unwrap(), SAMPLE);
    assert_eq!(done(&["duplicate", path, "-f", "@sum", "-o", path], "").stdout, "");
    assert_holds(&fs::read_to_string(&file).unwrap(), &["@sum(", "@sum.copy("]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions_and_its_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("out.ll"), folder.path().join("link.ll"));
    fs::write(&file, "").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();

    done(&["print", "-o", link.to_str().unwrap()], SAMPLE);
    assert!(link.is_symlink());
    assert_holds(&fs::read_to_string(&file).unwrap(), &["@sum("]);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn bad_usage_exits_with_2() {
    for args in
        [&["frobnicate"][..], &["duplicate", "--as", "g"], &["duplicate", "-f", "sum", "-f", "main", "--as", "g"]]
    {
        assert_eq!(run(args, SAMPLE).status, 2, "{args:?}");
    }
}

#[test]
fn bad_input_names_its_cause() {
    assert_holds(&refused(&["print", "no-such-file.ll"], ""), &["cannot read no-such-file.ll"]);
    assert_holds(&refused(&["print"], "define void @f() {\n  frob\n}"), &["<stdin>:2:3", "^"]);
}

#[test]
fn an_unknown_name_suggests_near_ones() {
    assert_holds(&refused(&["duplicate", "-f", "smu"], SAMPLE), &["there is no function @smu; did you mean @sum?"]);
}

#[test]
fn timings_name_each_phase() {
    let stderr = done(&["duplicate", "--timings"], SAMPLE).stderr;
    let phases: Vec<_> =
        stderr.lines().filter(|line| line.ends_with(" ms")).filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(phases, ["parse", "verify", "transform", "verify", "print"]);
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("long.ll");
    fs::write(&file, (0..20_000).map(|number| format!("@g{number} = global i32 0\n")).collect::<String>()).unwrap();
    let mut child = program().arg("print").arg(file).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let (help, script) = (done(&["--help"], "").stdout, done(&["completions", "bash"], "").stdout);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(commands.contains(&"duplicate"));
    for command in commands {
        assert_holds(&done(&[command, "--help"], "").stdout, &["Example", &format!("  ir-clone {command} ")]);
        assert_holds(&script, &[command]);
    }
    assert_holds(&done(&["--version"], "").stdout, &[env!("CARGO_PKG_VERSION")]);
}

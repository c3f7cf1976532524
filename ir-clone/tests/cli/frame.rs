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
fn any_number_of_jobs_gives_the_same_bytes() {
    let function =
        |number| format!("define void @f{number}(ptr %p) {{ {} ret void }}\n", "store i8 1, ptr %p ".repeat(60));
    let module: String = (0..1000).map(function).collect();
    let [alone, shared] = ["1", "3"].map(|jobs| done(&["duplicate", "--jobs", jobs], &module).stdout);
    assert!(alone == shared && alone.contains("@f999.copy"));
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

#[cfg(unix)]
#[test]
fn a_dangling_link_gets_its_file_and_a_loop_of_links_is_refused() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [file, link, endless, plain] = ["out.ll", "link.ll", "loop.ll", "plain"].map(|name| folder.path().join(name));
    symlink("out.ll", &link).unwrap();
    symlink("loop.ll", &endless).unwrap();
    fs::write(&plain, "").unwrap();

    done(&["print", "-o", link.to_str().unwrap()], SAMPLE);
    assert!(link.is_symlink());
    assert_holds(&fs::read_to_string(&file).unwrap(), &["@sum("]);
    let [new, usual] = [file, plain].map(|path| fs::metadata(path).unwrap().permissions().mode());
    assert_eq!(new, usual);
    assert_holds(&refused(&["print", "-o", endless.to_str().unwrap()], SAMPLE), &["form a loop"]);
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut permissions = file.as_file().metadata().unwrap().permissions();
    permissions.set_readonly(true);
    file.as_file().set_permissions(permissions).unwrap();

    assert_holds(&refused(&["print", "-o", file.path().to_str().unwrap()], SAMPLE), &["it is read-only"]);
    assert_eq!(fs::read(file.path()).unwrap(), b"");
}

#[cfg(unix)]
#[test]
fn a_name_for_standard_output_writes_where_that_does() {
    use std::io::Write;
    let printed = done(&["print"], SAMPLE).stdout;
    for name in ["/dev/stdout", "/dev/fd/1"] {
        let mut log = tempfile::NamedTempFile::new().unwrap();
        write!(log, "before").unwrap();
        let stdout = log.as_file().try_clone().unwrap();
        assert!(program().args(["print", "samples/sum.ll", "-o", name]).stdout(stdout).status().unwrap().success());
        write!(log, "after").unwrap();
        assert_eq!(fs::read_to_string(log.path()).unwrap(), format!("before{printed}after"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_is_killed_while_it_writes_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    // With no room for a file, the first write ends the process with a signal.
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", r#"ulimit -c 0; ulimit -f 0; exec "$0" print samples/sum.ll -o "$1""#]);
    let run = shell.arg(program().get_program()).arg(folder.path().join("out.ll")).output().unwrap();
    assert_eq!((run.status.code(), fs::read_dir(folder.path()).unwrap().count()), (None, 0));
}

#[test]
fn a_snapshot_with_a_byte_order_mark_loads_from_standard_input() {
    let snapshot = done(&["print", "--emit", "json"], SAMPLE).stdout;
    assert_eq!(done(&["print"], format!("\u{FEFF}{snapshot}")).stdout, done(&["print"], SAMPLE).stdout);
}

#[test]
fn an_empty_name_and_a_shrinking_budget_are_bad_usage() {
    for name in ["", "@", "@\"\""] {
        for command in [&["duplicate"][..], &["specialize", "--bind", "n=1"]] {
            let outcome = run(&[command, &["-f", "sum", "--as", name]].concat(), SAMPLE);
            assert!(outcome.status == 2 && outcome.stderr.contains("cannot be empty"), "{}", outcome.stderr);
        }
    }
    for factor in ["0.5", "nan", "much"] {
        assert_eq!(run(&["inline", "--max-growth", factor], SAMPLE).status, 2);
    }
}

#[test]
fn unverified_input_that_a_command_cannot_cope_with_is_reported_as_verify_does() {
    let no_entry_for_the_edge = "define i32 @f(i32 %a) {
        entry: br label %loop
        loop: %now = phi i32 [ %a, %loop ], [ %now, %loop ]  br label %loop }";
    let wrong_result = "define i32 @g() { %r = call i32 @h()  ret i32 %r }  define i32 @h() { ret i8 0 }";
    let no_pointer = "define void @f(i32 byval(i32) %p) { ret void }";
    for (command, input) in [("peel", no_entry_for_the_edge), ("inline", wrong_result), ("undo-byval", no_pointer)] {
        assert_eq!(refused(&[command, "--no-verify"], input), refused(&["verify"], input), "{command}");
    }
}

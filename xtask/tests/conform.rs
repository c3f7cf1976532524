//! Each conformance check passes a program that is right, and fails one that is wrong. The programs are shell scripts.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use xshell::{Shell, TempDir};

const MODULE: &str = "define i32 @main() {\n  %status = add i32 0, 0\n  ret i32 %status\n}\n";

/// Prints as LLVM does, in the form that `--emit` asks for.
const LIKE_LLVM: &str = r#"if [ "$3" = bc ]; then opt-22 -f; else opt-22 -S; fi"#;
const CHANGE_STATUS: &str = "sed 's/i32 0, 0/i32 0, 3/'";

/// A folder that has `in.ll`, and a stand-in for the program.
struct Setup(TempDir);

impl Setup {
    fn new(script: &str) -> Self {
        let setup = Self(Shell::new().unwrap().create_temp_dir().unwrap());
        setup.write("in.ll", MODULE);
        setup.write("stand-in", &format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(setup.0.path().join("stand-in"), Permissions::from_mode(0o755)).unwrap();
        setup
    }

    fn write(&self, name: &str, text: &str) -> &Self {
        Shell::new().unwrap().write_file(self.0.path().join(name), text).unwrap();
        self
    }

    #[track_caller]
    fn expect(&self, args: &str, status: i32, message: &str) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        command.args(["conform", "--program", "stand-in"]).args(args.split(' ')).current_dir(self.0.path());
        let output = command.output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() == Some(status) && printed.contains(message), "{}\n{printed}", output.status);
    }

    #[track_caller]
    fn passes(&self, args: &str) {
        self.expect(args, 0, "1 of 1 pass");
    }

    #[track_caller]
    fn fails(&self, args: &str, message: &str) {
        self.expect(args, 1, message);
    }
}

#[test]
fn text() {
    Setup::new("cat").passes("text in.ll");
    Setup::new(CHANGE_STATUS).fails("text in.ll", "the meaning changed");
    Setup::new("sed 's/add /add  /'").fails("text in.ll", "LLVM's own text changed");
    Setup::new("true").fails("text in.ll", "(the end)");
    Setup::new("echo no >&2; exit 1").fails("text in.ll", "refused: no");
}

#[test]
fn bitcode() {
    Setup::new(LIKE_LLVM).passes("bitcode in.ll");
    Setup::new("opt-22 -S").fails("bitcode in.ll", "the output is not bitcode");
    Setup::new(&format!("opt-22 -S | {CHANGE_STATUS}")).fails("bitcode in.ll", "bitcode is misread");
    let miswriter = LIKE_LLVM.replace("opt-22 -f", &format!("opt-22 -S | {CHANGE_STATUS} | opt-22 -f"));
    Setup::new(&miswriter).fails("bitcode in.ll", "bitcode is miswritten");
}

#[test]
fn valid() {
    Setup::new(CHANGE_STATUS).expect("valid in.ll duplicate --redirect", 0, "1 changed");
    Setup::new("sed 's/ret i32 %status/ret void/'").fails("valid in.ll dce", "LLVM says");
}

#[test]
fn broken_debug_info_is_not_valid() {
    let script = r#"cat; echo '!llvm.dbg.cu = !{!0} !0 = !{}
        !llvm.module.flags = !{!1} !1 = !{i32 2, !"Debug Info Version", i32 3}'"#;
    Setup::new(script).fails("valid in.ll dce", "LLVM says: invalid compile unit");
}

#[test]
fn a_duplicate_that_changes_nothing_fails() {
    Setup::new("cat").fails("valid in.ll duplicate", "0 changed");
}

#[test]
fn runs() {
    Setup::new("cat").passes("runs in.ll dce");
    Setup::new(CHANGE_STATUS).fails("runs in.ll dce", "exit status: 3");
    Setup::new("sed 's/@main/@other/'").fails("runs in.ll dce", "does not link");
    Setup::new("cat").write("in.out", "a line\n").fails("runs in.ll dce", "it prints something else");
}

/// Puts the module, through a filter, in the first of 8 parts, and `other` in the second.
fn splitter(filter: &str, other: &str) -> Setup {
    Setup::new(&format!(r#"cd "$5"; touch 2.ll 3.ll 4.ll 5.ll 6.ll 7.ll; {filter} >0.ll; echo '{other}' >1.ll"#))
}

#[test]
fn split_valid() {
    splitter("cat", "").passes("split-valid in.ll");
    splitter("cat", "define").fails("split-valid in.ll", "of part 1: LLVM says");
    splitter("true", "").fails("split-valid in.ll", "a function is in no part");
    Setup::new(r#"cat >"$5/0.ll""#).fails("split-valid in.ll", "there are 1 parts");
}

#[test]
fn split_runs() {
    splitter("cat", "").passes("split-runs in.ll");
    splitter(CHANGE_STATUS, "").fails("split-runs in.ll", "exit status: 3");
    splitter("cat", MODULE).fails("split-runs in.ll", "does not link");
}

#[test]
fn accepts_and_rejects() {
    let refuser = Setup::new("echo no >&2; exit 1");
    refuser.passes("rejects in.ll");
    refuser.fails("accepts in.ll", "refused: no");
    let accepter = Setup::new("true");
    accepter.passes("accepts in.ll");
    accepter.fails("rejects in.ll", "accepted");
    Setup::new("exit 1").fails("rejects in.ll", "refused with no message");
}

#[test]
fn a_crash_is_no_refusal() {
    Setup::new("echo panicked >&2; exit 101").fails("rejects in.ll", "1 crashed");
    Setup::new("echo aborting >&2; kill -KILL $$").fails("rejects in.ll", "1 crashed");
}

#[test]
fn the_program_has_four_gigabytes() {
    Setup::new(r#"[ "$(ulimit -v)" = 4000000 ]"#).passes("accepts in.ll");
}

#[test]
fn what_is_missing_is_an_error() {
    let setup = Setup::new("cat");
    setup.fails("sample", "needs --suite");
    setup.fails("sample --suite nowhere", "there is no suite at nowhere");
    setup.fails("text nowhere", "cannot read nowhere");
    setup.fails("text in.ll --clang ./nowhere", "cannot run a tool");
    setup.write("suite/valid/note.txt", "");
    setup.fails("text suite", "there are no files to check");
    setup.fails("sample suite --suite suite", "has no folder `invalid`");
    setup.write("suite/invalid/note.txt", "");
    setup.fails("sample suite --suite suite", "there are no files to check");
}

//! A test for each file of tests/filetests. `ir_tests::filetests` describes the files.

use std::process::ExitCode;

use ir_tests::filetests::FileTest;
use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let trials = FileTest::all().into_iter().map(|test| {
        Trial::test(test.name.clone(), move || {
            test.run(env!("CARGO_BIN_EXE_ir-clone"));
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

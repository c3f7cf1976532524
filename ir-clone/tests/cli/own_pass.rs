//! A user's pass, run on text in one call.

use std::net::Ipv4Addr;

use ir_clone::cli::{Pass, Tool};
use ir_core::{Linkage, TypeId};

use crate::support::*;

const MODULE: &str = "define i8 @f() { %x = add i8 1, 2  ret i8 %x }  define void @g() { ret void }";

/// Writes what it was given into the module's `source_filename`.
fn echo() -> Pass {
    let pass = Pass::new("echo", "", |module, job| {
        let numbers = (job.value::<i8>("step"), job.parsed::<Ipv4Addr>("host"), job.switch("loud"));
        let text = format!("{numbers:?} {} {}", job.option("tag").unwrap_or("none"), job.functions().len());
        module.source_filename = Some(text.into());
        Ok(())
    });
    pass.default_option::<i8>("step", "7", "").typed_option::<Ipv4Addr>("host", "").switch("loud", "").option("tag", "")
}

#[test]
fn options_are_typed_as_on_the_command_line() {
    assert_holds(&echo().run(MODULE, "").unwrap(), &["\"(7, None, false) none 2\"", "define void @g()"]);
    let text = echo().run(MODULE, "--step -3 --host=10.0.0.1 --loud --tag 'a; b' -f g").unwrap();
    assert_holds(&text, &["\"(-3, Some(10.0.0.1), true) a; b 1\""]);
}

#[test]
fn bad_options_are_refused_before_the_module_is_read() {
    for (pass, options, cause) in [
        (echo(), "--step 300", "invalid value '300' for '--step <VALUE>': number too large"),
        (echo(), "--loud=yes", "'--loud'"),
        (echo(), "--stop 1", "'--step'"),
        (echo(), "--tag 'a", "not closed"),
        (echo().required_option::<u8>("width", ""), "", "--width"),
    ] {
        let error = pass.run("no IR", options).unwrap_err();
        assert!(error.is_usage() && error.to_string().contains(cause), "{options}: {error}");
    }
}

#[test]
fn the_input_and_the_result_are_verified() {
    let message = |pass: Pass, text| {
        let error = pass.run(text, "").unwrap_err();
        assert!(!error.is_usage());
        error.to_string()
    };
    assert_holds(&message(echo(), "define void @f() {\n  frob\n}"), &["<input>:2:3"]);
    assert_holds(&message(echo(), "define i8 @f() { %x = add i8 %x, 1  ret i8 %x }"), &["<input> is not valid"]);
    let breaks = Pass::new("break", "", |module, _| {
        let variable = module.add_variable("v", TypeId::I8, None)?;
        module.global_mut(variable).linkage = Linkage::Internal;
        Ok(())
    });
    assert_holds(&message(breaks, MODULE), &["the result is not valid"]);
    assert_eq!(message(Pass::new("fail", "", |_, _| Err("no luck".into())), MODULE), "no luck");
}

#[test]
fn a_tool_runs_it_among_other_steps() {
    let text = Tool::new("tool").pass(echo()).run_steps(MODULE, "simplify; echo --loud").unwrap();
    assert_holds(&text, &["(7, None, true)", "ret i8 3"]);
}

#[test]
#[should_panic = "the option `step` has the type i8, not u8"]
fn reading_an_option_as_another_type_is_a_bug_of_the_pass() {
    let pass = Pass::new("read", "", |_, job| Err(job.value::<u8>("step").to_string().into()));
    _ = pass.default_option::<i8>("step", "7", "").run("", "");
}

#[test]
#[should_panic = "the default `many` of the option `step` does not parse"]
fn so_is_a_default_that_does_not_parse() {
    _ = Pass::new("read", "", |_, _| Ok(())).default_option::<i8>("step", "many", "");
}

//! The verifier's verdicts against LLVM's.
#![cfg(feature = "llvm")]

use ir_tests::{llvm, verify_fixtures};

#[test]
fn llvm_agrees_on_every_fixture() {
    let disagrees = |fixture: &verify_fixtures::Fixture| {
        let output = llvm::try_tool("opt-22", &["-disable-output"], &fixture.text);
        // Broken debug info is only a warning.
        let is_valid = output.status.success() && output.stderr.is_empty();
        (is_valid != fixture.fault.is_none())
            .then(|| format!("{}{}", fixture.text, String::from_utf8_lossy(&output.stderr)))
    };
    let disagreements: Vec<String> = verify_fixtures::all().iter().filter_map(disagrees).collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n----\n"));
}

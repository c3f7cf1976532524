//! What the tests of signature changes share.

use std::path::PathBuf;

use ir_clone::signature::Change;
use ir_core::{Module, ParamId};

use crate::checked::{named, read};

/// The folder of the modules that these tests start from.
pub fn fixtures_folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("fixtures/signature")
}

/// `fixtures/signature/NAME.ll`.
#[track_caller]
pub fn fixture(name: &str) -> Module {
    read(&std::fs::read_to_string(fixtures_folder().join(name).with_extension("ll")).unwrap())
}

/// The text of a module that must be valid.
#[track_caller]
pub fn checked_text(module: &Module) -> String {
    ir_core::verify(module).unwrap_or_else(|errors| panic!("{errors}\n{module}"));
    module.to_string()
}

/// An empty change of a function, and its parameters.
#[track_caller]
pub fn change_of<'h, const N: usize>(module: &Module, name: &str) -> (Change<'h>, [ParamId; N]) {
    let function = module.function(named(module, name));
    (Change::new(function), function.params().try_into().unwrap())
}

//! The parser and the printer. The fixtures in `inst` and `printed` are as LLVM 22 prints them, those in
//! `old` as earlier releases do, and those in `typed` as people write.

mod errors;
mod limits;
mod operands;
mod printing;
mod reading;

use ir_core::Module;

#[track_caller]
fn parse(text: impl AsRef<[u8]>) -> Module {
    Module::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn reprint(text: impl AsRef<[u8]>) -> String {
    parse(text).to_string()
}

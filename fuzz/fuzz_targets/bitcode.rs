//! Any bytes give an error or a module. Any module can be verified, and a valid one that can be written comes back
//! valid.
#![no_main]

use ir_core::{Module, bitcode, verify};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let members = match bitcode::members(bytes) {
        Ok(members) => members,
        Err(error) => return drop(error.to_string()),
    };
    for member in members {
        if let Ok(lazy) = member.open() {
            let first = lazy.module().globals().map(|global| global.id()).find(|&global| lazy.is_definition(global));
            drop(lazy.extract(first));
        }
        match member.read() {
            Ok(module) if verify(&module).is_ok() => check_valid(&module),
            Ok(_) => {}
            Err(error) => drop(error.to_string()),
        }
    }
});

fn check_valid(module: &Module) {
    let Ok(written) = module.to_bitcode() else { return };
    let again = Module::from_bitcode(written).unwrap_or_else(|error| panic!("{error}\n{module}"));
    verify(&again).unwrap_or_else(|errors| panic!("{errors}\n{module}"));
}

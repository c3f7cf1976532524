//! Any bytes give an error or a module. Any module can be verified and printed, and a valid one comes back the same.
#![no_main]

use ir_core::{Module, verify};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let module = match Module::parse(text) {
        Ok(module) => module,
        Err(error) => return drop(error.to_string()),
    };
    let printed = module.to_string();
    if verify(&module).is_ok() {
        let again = Module::parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
        verify(&again).unwrap_or_else(|errors| panic!("{errors}\n{printed}"));
        assert_eq!(again.to_string(), printed);
    }
});

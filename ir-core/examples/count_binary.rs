//! Counts the binary operations of a module by opcode.
//!
//! `cargo run -p ir-core --example count_binary < program.ll`

use std::collections::BTreeMap;
use std::io::Read;

use ir_core::prelude::*;

/// How often each mnemonic occurs.
pub fn count(module: &Module) -> BTreeMap<&'static str, usize> {
    let mut counts = BTreeMap::new();
    for function in module.functions() {
        for binary in function.insts().filter_map(|inst| function.inst(inst).binary()) {
            *counts.entry(binary.opcode.mnemonic()).or_default() += 1;
        }
    }
    counts
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut text = Vec::new();
    std::io::stdin().read_to_end(&mut text)?;
    for (mnemonic, count) in count(&Module::parse(text)?) {
        println!("{count:8} {mnemonic}");
    }
    Ok(())
}

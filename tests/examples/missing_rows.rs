//! For `cargo xtask missing`: of the names on standard input, each after its kind and a tab, prints those with no row.

use std::process::ExitCode;

use ir_core::inst::RmwOp;
use ir_core::spec::attachments::AttachmentKind;
use ir_core::spec::bundles::BundleTag;
use ir_core::spec::calling_conv::Convention;
use ir_core::spec::debug_info::NodeSpec;
use ir_core::spec::dwarf::Vocabulary;
use ir_core::spec::intrinsics::IntrinsicInfo;
use ir_core::{AttrKind, MdKey, MdKind, Opcode};

fn has_row(kind: &str, name: &str) -> bool {
    match kind {
        "atomicrmw" => RmwOp::from_keyword(name).is_some(),
        "attachment" => AttachmentKind::from_keyword(name).is_some(),
        "attribute" => AttrKind::from_keyword(name).is_some(),
        "bundle" => BundleTag::from_keyword(name).is_some(),
        "convention" => Convention::from_keyword(name.as_bytes()).is_some(),
        "field" => name.split_once(' ').is_some_and(|(kind, key)| {
            let found = MdKind::from_keyword(kind).zip(MdKey::from_keyword(key));
            found.is_some_and(|(kind, key)| NodeSpec::of(kind).field(key).is_some())
        }),
        "instruction" => Opcode::from_mnemonic(name).is_some(),
        "intrinsic" => IntrinsicInfo::named(name.as_bytes()).is_some(),
        "keyword" => Vocabulary::ALL.iter().any(|vocabulary| vocabulary.find(name.as_bytes()).is_some()),
        "node" => MdKind::from_keyword(name).is_some(),
        other => panic!("no table has a {other}"),
    }
}

fn main() -> std::io::Result<ExitCode> {
    let known = std::io::read_to_string(std::io::stdin())?;
    let names = known.lines().map(|line| line.split_once('\t').expect("a kind, a tab and a name"));
    let missing: Vec<_> = names.filter(|(kind, name)| !has_row(kind, name)).collect();
    missing.iter().for_each(|(kind, name)| println!("{kind} {name}"));
    eprintln!("{} of {} names have no row", missing.len(), known.lines().count());
    Ok(if missing.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

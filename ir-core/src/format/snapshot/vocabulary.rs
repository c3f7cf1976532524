//! A test that no name in a snapshot changes. Most are the names of Rust fields and variants, which are easily renamed.

use std::collections::BTreeSet;

use super::schema::{ComdatRow, DialectRow, NamedRow, NodeRow, PlainConstant, ValueRef};
use crate::inst::Opcode;
use crate::ir::{
    AddrSpace, AssemblyTarget, Attachment, DebugRecord, GlobalKind, GlobalProps, InRange, MdOperand, Type,
    UnpackedAttrs,
};
use crate::traits::{Field, Shape};

/// Each line is a path in the JSON, and the words that may stand there. Entries may be added, and never removed.
const RELEASED: &str = include_str!("vocabulary.txt");

type Entries = BTreeSet<(String, String)>;

/// Leaves out what a file does not show: the order of named fields and of variants, and the bits of flags.
fn describe(path: &str, shape: Shape, entries: &mut Entries) {
    let mut add = |word: &str| _ = entries.insert((path.into(), word.into()));
    match shape {
        Shape::Option(item) => describe(&format!("{path}?"), *item, entries),
        Shape::List(item) => describe(&format!("{path}[]"), *item, entries),
        Shape::Flags(flags) => flags.iter().for_each(|(name, _)| add(&format!("+{name}"))),
        Shape::Struct([]) => add("{}"),
        Shape::Struct(fields) => {
            fields.iter().for_each(|(name, field)| describe(&format!("{path}.{name}"), *field, entries));
        }
        Shape::Enum(variants) => {
            for &(name, fields) in variants {
                match fields {
                    [] => _ = entries.insert((path.into(), name.into())),
                    // A lone field is written without a list, so adding a second would change the encoding of the
                    // first.
                    [("0", only)] => describe(&format!("{path}/{name}"), *only, entries),
                    _ => describe(&format!("{path}/{name}"), Shape::Struct(fields), entries),
                }
            }
        }
        leaf => add(&format!("<{leaf:?}>")),
    }
}

#[test]
fn every_released_name_is_kept_and_every_new_one_listed() {
    let rows = [
        ("addr_space", AddrSpace::SHAPE),
        ("assembly_target", AssemblyTarget::SHAPE),
        ("attachment", Attachment::SHAPE),
        ("attributes", UnpackedAttrs::SHAPE),
        ("comdat", ComdatRow::SHAPE),
        ("constant", PlainConstant::SHAPE),
        ("global_kind", GlobalKind::SHAPE),
        ("in_range", InRange::SHAPE),
        ("llvm", DialectRow::SHAPE),
        ("metadata_operand", MdOperand::SHAPE),
        ("named_metadata", NamedRow::SHAPE),
        ("node", NodeRow::SHAPE),
        ("props", GlobalProps::SHAPE),
        ("record", DebugRecord::SHAPE),
        ("type", Type::SHAPE),
        ("value", ValueRef::SHAPE),
    ];
    let insts = Opcode::BUILTIN.iter().map(|opcode| (opcode.mnemonic(), Shape::Struct(opcode.info().fields)));
    let mut current = Entries::new();
    rows.into_iter().chain(insts).for_each(|(path, shape)| describe(path, shape, &mut current));
    // The three slots of an attribute list hold one type.
    current.retain(|(path, _)| !path.starts_with("attributes.result") && !path.starts_with("attributes.params"));

    let lines = RELEASED.lines().map(|line| line.split_once(' ').expect("a path, then words"));
    let released: Entries =
        lines.flat_map(|(path, words)| words.split(' ').map(move |word| (path.into(), word.into()))).collect();
    let lost: Vec<_> = released.difference(&current).collect();
    assert!(lost.is_empty(), "snapshots that users have would no longer open: {lost:?}");
    let added: Vec<_> = current.difference(&released).collect();
    assert!(added.is_empty(), "give each new field a default, then add these to vocabulary.txt: {added:?}");
}

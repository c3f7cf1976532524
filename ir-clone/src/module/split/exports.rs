//! The names and the linkage with which a linker joins a shared global's definition to its declarations.

use hashbrown::{HashMap, HashSet};
use ir_core::spec::targets::Triple;
use ir_core::{ComdatKind, GlobalId, GlobalProps, GlobalRef, Linkage, Module, Visibility};

use super::owners::Owners;

#[derive(Clone, Debug)]
pub(super) struct Exports {
    /// Tells this module's exported locals from those of any other.
    pub suffix: String,
    new_names: HashMap<GlobalId, Vec<u8>>,
}

impl Exports {
    pub fn new(source: &Module, owners: &Owners) -> Self {
        let suffix = format!(".split.{}", fingerprint(source));
        // PTX has no way to quote a name, and LLVM respells only those of locals.
        let is_ptx = Triple::new(&source.target_triple).arch().starts_with("nvptx");
        let mut new_names = HashMap::new();
        let mut taken = HashSet::new();
        for global in source.globals().filter(|&global| owners.is_shared(global.id()) && needs_name(source, global)) {
            let position = owners.position(global.id());
            let mut name = match global.name().as_bytes() {
                [] => format!("unnamed.{position}").into_bytes(),
                name => without_private_prefix(name).to_vec(),
            };
            name.extend(suffix.bytes());
            if is_ptx {
                name.iter_mut().filter(|byte| !byte.is_ascii_alphanumeric()).for_each(|byte| *byte = b'_');
                name.insert(0, b'$');
            }
            while source.find_global(&name).is_some() || !taken.insert(name.clone()) {
                name.extend(format!("_{position}").bytes());
            }
            new_names.insert(global.id(), name);
        }
        Self { suffix, new_names }
    }

    pub fn keep_name(&mut self, global: GlobalRef<'_>) {
        if !global.name().is_empty() {
            self.new_names.remove(&global.id());
        }
    }

    /// The name of a global in every part.
    pub fn name(&self, global: GlobalRef<'_>) -> Vec<u8> {
        self.new_names.get(&global.id()).map_or_else(|| global.name().to_vec(), Vec::clone)
    }
}

/// FNV-1a, since the hashers of libraries may change between two runs.
fn fingerprint(module: &Module) -> u64 {
    let defined = module.globals().filter(|global| !global.is_declaration()).map(|global| global.name().as_bytes());
    let bytes = module.source_filename.as_deref().into_iter().chain(defined).flat_map(|name| name.iter().chain(&[0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// A local that names its comdat keeps that name, if another module's comdat may take the place of its own.
fn needs_name(module: &Module, global: GlobalRef<'_>) -> bool {
    let names_its_comdat = global.comdat.is_some_and(|comdat| {
        module.symbol(comdat) == global.name() && module.comdat(comdat) != Some(ComdatKind::NoDeduplicate)
    });
    global.name().is_empty() || global.linkage.is_local() && !names_its_comdat
}

/// A name without the prefix that tells an assembler to leave it out of the symbol table.
fn without_private_prefix(name: &[u8]) -> &[u8] {
    [&b"\x01.L"[..], b"\x01L", b"\x01l", b".L"].iter().find_map(|prefix| name.strip_prefix(*prefix)).unwrap_or(name)
}

/// Gives the linkage to the definition of a shared global, or to a declaration of it.
pub(super) fn export(original: GlobalRef<'_>, props: &mut GlobalProps) {
    if original.linkage.is_local() {
        props.visibility = Visibility::Hidden;
        props.dso_local = false;
    }
    props.linkage = match props.linkage {
        Linkage::Private | Linkage::Internal => Linkage::External,
        Linkage::LinkOnce => Linkage::Weak,
        Linkage::LinkOnceOdr => Linkage::WeakOdr,
        other => other,
    };
}

//! The names and the linkage with which a linker joins a shared global's definition to its declarations.

use std::io;

use hashbrown::{HashMap, HashSet};
use ir_core::spec::targets::Triple;
use ir_core::{GlobalId, GlobalProps, GlobalRef, Linkage, Module, Visibility};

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
        for global in source.globals().filter(|&global| owners.is_shared(global.id()) && needs_name(global)) {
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

/// A number that no other module of the same program has, unless the two are identical.
fn fingerprint(module: &Module) -> u64 {
    let mut hash = Fnv(0xcbf2_9ce4_8422_2325);
    // Two modules that define one strong symbol do not link, so with such a symbol the names are enough.
    let is_strong = |global: GlobalRef<'_>| {
        let has_symbol = !global.is_declaration() && !global.name().is_empty();
        let comdat = module.aliasee_object(global.id()).and_then(|object| object.comdat);
        has_symbol && global.linkage == Linkage::External && comdat.is_none()
    };
    if module.globals().any(is_strong) {
        let defined = module.globals().filter(|global| !global.is_declaration()).map(|global| global.name().as_bytes());
        for name in module.source_filename.as_deref().into_iter().chain(defined) {
            hash.add(name);
            hash.add(&[0]);
        }
    } else {
        module.write_to(&mut hash).expect("a hash takes any bytes");
    }
    hash.0
}

/// FNV-1a, since the hashers of libraries may change between two runs.
struct Fnv(u64);

impl Fnv {
    fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
}

impl io::Write for Fnv {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn needs_name(global: GlobalRef<'_>) -> bool {
    global.name().is_empty() || global.linkage.is_local()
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

//! What the first pass of a link knows of an input: its symbols and its comdats, in one form for every kind of input.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::DataLayout;
use ir_core::{ComdatKind, GlobalId, GlobalKind, GlobalOperand, GlobalProps, Linkage, Module, Symbol};

use crate::module::assembly::AssemblySymbols;
use crate::module::resolution::{Sharing, is_symbol};
use crate::module::{compatible, target};

pub(super) struct Header {
    /// A module with the input's target, releases, file name and assembly, and nothing else.
    pub outline: Module,
    pub symbols: Vec<HeaderSymbol>,
    pub comdats: Vec<HeaderComdat>,
    /// The bytes of all the names.
    names: Vec<u8>,
}

pub(super) struct HeaderSymbol {
    pub name: Range<usize>,
    pub linkage: Linkage,
    pub definition: Definition,
    pub sharing: Sharing,
    /// An index into the comdats.
    pub comdat: Option<usize>,
    /// Of a common symbol.
    pub size: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Definition {
    None,
    InIr,
    /// The IR may declare it.
    InAssembly,
    /// It is only a word of the assembly, which may be no symbol at all.
    NamedInAssembly,
}

impl Definition {
    pub fn exists(self) -> bool {
        matches!(self, Self::InIr | Self::InAssembly)
    }
}

/// A comdat that has members, and that competes with those of its name.
pub(super) struct HeaderComdat {
    pub name: Range<usize>,
    pub kind: ComdatKind,
    pub key: Option<Box<KeyVariable>>,
    /// Whether a local has its name. If that is a function, there is nothing to compare, and the first comdat stays.
    pub has_local_key: bool,
}

/// The variable of a comdat's name, which the kinds other than `any` compare.
#[derive(Clone)]
pub(super) struct KeyVariable {
    pub size: Option<u64>,
    /// The initialiser as text, for `exactmatch`.
    pub contents: Option<String>,
}

impl HeaderSymbol {
    /// Whether it makes a linker look for a definition in libraries. A weak reference does not.
    pub fn is_undefined(&self) -> bool {
        match self.definition {
            Definition::None | Definition::NamedInAssembly => self.linkage != Linkage::ExternWeak,
            Definition::InIr | Definition::InAssembly => self.linkage == Linkage::AvailableExternally,
        }
    }
}

impl Header {
    pub fn name(&self, name: &Range<usize>) -> &[u8] {
        &self.names[name.clone()]
    }

    fn add_name(&mut self, name: &[u8]) -> Range<usize> {
        self.names.extend_from_slice(name);
        self.names.len() - name.len()..self.names.len()
    }

    fn new(outline: Module) -> Self {
        Self { outline, symbols: Vec::new(), comdats: Vec::new(), names: Vec::new() }
    }

    /// The module need not be valid, nor have its bodies.
    pub fn of_module(module: &Module, defines: impl Fn(GlobalId) -> bool) -> Self {
        let mut header = Self::new(outline_of(module));
        let layout = DataLayout::of(module).ok();
        let size = |ty| Some(layout.as_ref()?.type_layout(module, ty).ok()?.alloc_size());
        let mut comdats = HashMap::<Symbol, Option<usize>>::new();
        for global in module.globals() {
            let definition = if defines(global.id()) { Definition::InIr } else { Definition::None };
            let comdat = module.aliasee_object(global.id()).and_then(|object| object.comdat);
            let comdat = comdat.filter(|_| definition == Definition::InIr).and_then(|name| {
                *comdats.entry(name).or_insert_with(|| {
                    let kind = module.comdat(name).filter(|_| compatible::private_leader(module, name).is_none())?;
                    let key = KeyVariable::of(module, name, kind, size).map(Box::new);
                    let namesake = module.find_global(module.symbol(name));
                    let has_local_key = namesake.is_some_and(|key| module.global(key).linkage.is_local());
                    let name = header.add_name(&module.symbol(name));
                    header.comdats.push(HeaderComdat { name, kind, key, has_local_key });
                    Some(header.comdats.len() - 1)
                })
            });
            if is_symbol(global) {
                let name = header.add_name(&global.name());
                let linkage = global.linkage;
                let size = if linkage == Linkage::Common { size(global.value_type()) } else { None };
                let sharing = Sharing::of(global.props());
                header.symbols.push(HeaderSymbol { name, linkage, definition, sharing, comdat, size });
            }
        }
        header.with_assembly(module.globals().map(|global| global.name().as_bytes()))
    }

    /// `None` if the sizes or the contents of variables matter, which only the module itself has.
    #[cfg(feature = "bitcode")]
    pub fn of_symbols(read: ir_core::bitcode::ModuleSymbols<'_>) -> Option<Self> {
        // In COFF a comdat of the kind `any` may meet one of the kind `largest`.
        let compares_keys = |kind| !matches!(kind, ComdatKind::Any | ComdatKind::NoDeduplicate);
        if compatible::has_coff_comdats(&read.module)
            || read.comdats.iter().any(|&(_, kind)| compares_keys(kind))
            || read.globals.iter().any(|global| global.linkage == Linkage::Common)
        {
            return None;
        }
        let mut header = Self::new(read.module);
        header.names.reserve(read.globals.iter().map(|global| global.name.len()).sum());
        header.symbols.reserve(read.globals.len());
        let mut comdats = vec![None; read.comdats.len()];
        for global in &read.globals {
            let name = header.add_name(global.name);
            let comdat = global.comdat.filter(|_| global.is_definition).map(|index| {
                *comdats[index].get_or_insert_with(|| {
                    let (own_name, kind) = read.comdats[index];
                    let name = if own_name == global.name { name.clone() } else { header.add_name(own_name) };
                    header.comdats.push(HeaderComdat { name, kind, key: None, has_local_key: false });
                    header.comdats.len() - 1
                })
            });
            if !global.linkage.is_local() && !global.name.is_empty() {
                let definition = if global.is_definition { Definition::InIr } else { Definition::None };
                let sharing = Sharing::new(global.visibility, global.unnamed_addr, global.is_constant);
                let linkage = global.linkage;
                header.symbols.push(HeaderSymbol { name, linkage, definition, sharing, comdat, size: None });
            }
        }
        Some(header.with_assembly(read.globals.iter().map(|global| global.name)))
    }

    /// Adds what the input's assembly defines, and what it names other than the input's own globals.
    fn with_assembly<'n>(mut self, own_names: impl Iterator<Item = &'n [u8]>) -> Self {
        if self.outline.assembly.is_empty() {
            return self;
        }
        let own_names: HashSet<_> = own_names.collect();
        let outline = std::mem::take(&mut self.outline);
        let AssemblySymbols { defined, used } = AssemblySymbols::of(&outline);
        let defined = defined.into_iter().map(|(name, linkage)| (name, linkage, Definition::InAssembly));
        let used = used.into_iter().filter(|name| !own_names.contains(name));
        for (name, linkage, definition) in
            defined.chain(used.map(|name| (name, Linkage::External, Definition::NamedInAssembly)))
        {
            let name = self.add_name(name);
            let sharing = Sharing::of(&GlobalProps::default());
            self.symbols.push(HeaderSymbol { name, linkage, definition, sharing, comdat: None, size: None });
        }
        Self { outline, ..self }
    }
}

fn outline_of(module: &Module) -> Module {
    let mut outline = target::empty_like(module);
    let lines = module.assembly.iter().map(|line| ir_core::AssemblyLine::new(&line.text[..], Default::default()));
    outline.assembly = lines.collect();
    outline
}

impl KeyVariable {
    fn of(
        module: &Module,
        comdat: Symbol,
        kind: ComdatKind,
        size: impl Fn(ir_core::TypeId) -> Option<u64>,
    ) -> Option<Self> {
        let key = module.aliasee_object(module.find_global(module.symbol(comdat))?)?;
        if key.kind() != GlobalKind::Variable {
            return None;
        }
        let initializer = key.operand(GlobalOperand::Target).filter(|_| kind == ComdatKind::ExactMatch);
        let text = |value| format!("{} {}", module.display_type(key.value_type()), module.display_constant(value));
        Some(Self { size: size(key.value_type()), contents: initializer.map(text) })
    }
}

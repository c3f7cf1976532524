//! The graph of what each global refers to. Dead-global elimination, lazy loading, linking, importing and splitting
//! all follow it.
//!
//! An edge is a [`Dependency`]: a global, and the [kind](DependencyKind) of reference, so that a caller can choose what
//! to follow. The graph is not stored. A [`ReferenceWalk`] reads the edges of one global at a time and borrows nothing,
//! so a body can be decoded just before it is read. [`ComdatMembers`] has the globals that stay together though they
//! need not refer to each other. Debug info and the attachments of instructions are never edges.
//!
//! ```
//! use ir_core::analysis::references::{DependencyKind, Extent, ReferenceWalk};
//!
//! let module = ir_core::Module::parse(
//!     r#"declare void @log()
//!        declare void @probe()
//!        define void @f() "probe-stack"="probe" { call void @log()  ret void }"#,
//! )?;
//! let [f, log, probe] = ["f", "log", "probe"].map(|name| module.find_global(name).unwrap());
//!
//! let edges = ReferenceWalk::new().global(&module, f, Extent::Whole);
//! let expected = [(probe, DependencyKind::Attribute), (log, DependencyKind::Address)];
//! assert!(edges.iter().map(|edge| (edge.global, edge.kind)).eq(expected));
//! # Ok::<(), ir_core::ParseError>(())
//! ```

use hashbrown::{HashMap, HashSet};

use super::assembly::named_globals;
use crate::inst::Opcode;
use crate::ir::{
    AttrSet, AttrSetId, AttrSlot, Attribute, BlockId, Constant, FunctionRef, GlobalId, GlobalKind, GlobalRef,
    MODULE_FLAGS, MdId, MdKind, MdOperand, MdValue, Module, Symbol, Value, ValueKind,
};
use crate::spec::attachments::{About, AttachmentInfo};
use crate::spec::attributes::{StringAttr, StringValue};
use crate::spec::instrumentation::COVERAGE_NAMES;
use crate::spec::intrinsics::{Intrinsic, IntrinsicInfo, is_of_debug_info};
use crate::traits::Operands;

/// An edge of the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dependency {
    /// The global that is referred to.
    pub global: GlobalId,
    /// What the reference needs of that global.
    pub kind: DependencyKind,
}

/// How a global is referred to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DependencyKind {
    /// Its address is called or used, so a declaration will do.
    Address,
    /// It must be defined in the same module: it is `!associated`, an initialiser holds the difference between its
    /// address and another global's, or an intrinsic reads its initialiser.
    Definition,
    /// It is an alias's aliasee or an ifunc's resolver. This module's definition is meant, even if the linker picks
    /// another for the symbol.
    Aliasee,
    /// A `blockaddress` or `llvm.localrecover` refers into this function body, so no other definition will do.
    Body,
    /// Its name is a word of some assembly. The word may also be a mnemonic or a label that only looks the same.
    Assembly,
    /// An attribute of a function or a call, such as `"trap-func-name"`, names it as a function for LLVM to call.
    Attribute,
    /// A tuple or a `metadata` argument holds it. Only a walk [with metadata](ReferenceWalk::with_metadata) has these.
    Metadata,
}

/// Which part of a function to read the edges of. For any other global, `Header` and `Whole` are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent<'b> {
    /// Its personality, prefix, prologue, attachments and attributes.
    Header,
    /// The header and the body.
    Whole,
    /// Only these blocks.
    Blocks(&'b [BlockId]),
}

/// What a walk goes through only once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Visited {
    Constant(Value, DependencyKind),
    Node(MdId),
    Attrs(AttrSetId),
}

/// Reads edges from one module, in the order of the text.
///
/// A walk skips the constants, nodes and attribute sets that it has been through. So a search that keeps one walk is
/// linear in the size of the module, and each call gives only edges that are new. For all the edges of one global,
/// use a new walk.
#[derive(Clone, Debug, Default)]
pub struct ReferenceWalk {
    follows_metadata: bool,
    visited: HashSet<Visited>,
    pending: Vec<(Value, DependencyKind)>,
    edges: Vec<Dependency>,
}

impl ReferenceWalk {
    /// A walk of what code and data need in order to run.
    pub fn new() -> Self {
        Self::default()
    }

    /// A walk that also gives the [`Metadata`](DependencyKind::Metadata) edges.
    pub fn with_metadata() -> Self {
        Self { follows_metadata: true, ..Self::default() }
    }

    /// The edges of a definition or a declaration, except those in parts that this walk has already been through.
    pub fn global(&mut self, module: &Module, id: GlobalId, extent: Extent<'_>) -> Vec<Dependency> {
        let global = module.global(id);
        if !matches!(extent, Extent::Blocks(_)) {
            self.visit_header(module, global);
        }
        if let Some(function) = global.as_function().map(|function| module.function(function)) {
            match extent {
                Extent::Header => {}
                Extent::Whole => function.blocks().for_each(|block| self.visit_block(function, block)),
                Extent::Blocks(blocks) => blocks.iter().for_each(|&block| self.visit_block(function, block)),
            }
        }
        std::mem::take(&mut self.edges)
    }

    /// The edges that a use of a constant makes.
    pub fn constant(&mut self, module: &Module, value: Value) -> Vec<Dependency> {
        self.visit_constant(module, value, DependencyKind::Address, None);
        std::mem::take(&mut self.edges)
    }

    /// The edges of the module's own assembly.
    pub fn module_assembly(&mut self, module: &Module) -> Vec<Dependency> {
        for line in &module.assembly {
            self.visit_text(module, &line.text, DependencyKind::Assembly);
        }
        std::mem::take(&mut self.edges)
    }

    /// The edges of the named metadata, such as the kernels in `!nvvm.annotations`.
    pub fn named_metadata(&mut self, module: &Module) -> Vec<Dependency> {
        for named in module.all_named_metadata().iter().filter(|named| !is_of_debug_info(&module.symbol(named.name))) {
            let has_flags = module.symbol(named.name) == MODULE_FLAGS;
            for &node in &named.nodes {
                // This flag names functions only to give their profile.
                if !(has_flags && module.node(node).operand_string(1).is_some_and(|key| key == "CG Profile")) {
                    self.visit_metadata(module, MdValue::Node(node));
                }
            }
        }
        std::mem::take(&mut self.edges)
    }

    fn visit_header(&mut self, module: &Module, global: GlobalRef<'_>) {
        let kind = match global.kind() {
            GlobalKind::Alias | GlobalKind::IFunc => DependencyKind::Aliasee,
            GlobalKind::Variable if global.name() == COVERAGE_NAMES => DependencyKind::Definition,
            GlobalKind::Variable | GlobalKind::Function => DependencyKind::Address,
        };
        for (_, value) in global.operands() {
            self.visit_constant(module, value, kind, Some(global.id()));
        }
        for attachment in module.attachments(global.attachments()) {
            if AttachmentInfo::of(module.symbol(attachment.kind)).about == About::Binding {
                for value in module.node(attachment.node).fields().filter_map(|field| field.value.as_constant()) {
                    self.visit_constant(module, value, DependencyKind::Definition, None);
                }
            } else {
                self.visit_metadata(module, MdValue::Node(attachment.node));
            }
        }
        self.visit_attrs(module, module.attrs(global.attrs, AttrSlot::Function));
    }

    fn visit_block(&mut self, function: FunctionRef<'_>, block: BlockId) {
        let module = function.module();
        for inst in function.block_insts(block).map(|inst| function.body().inst(inst)) {
            inst.operands().for_each(|operand| match operand.kind() {
                ValueKind::Metadata(_) if inst.intrinsic(module).is_some_and(Intrinsic::is_debug_info) => {}
                ValueKind::Metadata(id) => match *function.md_operand(id) {
                    MdOperand::Value(value) => self.visit_metadata(module, value.into()),
                    MdOperand::Node(node) => self.visit_metadata(module, MdValue::Node(node)),
                    MdOperand::String(_) | MdOperand::ArgList(_) => {}
                },
                _ if operand.names_global() => self.visit_constant(module, operand, DependencyKind::Address, None),
                _ => {}
            });
            let Some(call) = inst.call_site() else { continue };
            self.visit_attrs(module, module.attrs(call.attrs, AttrSlot::Function));
            let intrinsic = inst.intrinsic(module);
            if let Some(Constant::InlineAsm(assembly)) = module.constant(call.callee) {
                if self.visited.insert(Visited::Constant(call.callee, DependencyKind::Assembly)) {
                    self.visit_text(module, &assembly.template, DependencyKind::Assembly);
                }
            } else if intrinsic == Some(Intrinsic::Localrecover) {
                if let Some(parent) = call.args.first().and_then(|&arg| module.as_function(module.base_global(arg)?)) {
                    self.visit_constant(module, parent.into(), DependencyKind::Body, None);
                }
            } else if let Some(index) = intrinsic.and_then(IntrinsicInfo::argument_with_initializer)
                && let Some(&arg) = call.args.get(index)
            {
                self.visit_constant(module, arg, DependencyKind::Definition, None);
            }
        }
    }

    fn visit_attrs(&mut self, module: &Module, attrs: AttrSet<'_>) {
        let has_strings = attrs.known().iter().any(|attribute| matches!(attribute, Attribute::String(..)));
        if has_strings && self.visited.insert(Visited::Attrs(attrs.id())) {
            callee_lists(module, attrs).for_each(|text| self.visit_text(module, text, DependencyKind::Attribute));
        }
    }

    fn visit_text(&mut self, module: &Module, text: &[u8], kind: DependencyKind) {
        named_globals(module, text).for_each(|global| self.visit_constant(module, global.into(), kind, None));
    }

    /// Follows tuples only, so it stops at debug info.
    fn visit_metadata(&mut self, module: &Module, root: MdValue) {
        if !self.follows_metadata {
            return;
        }
        let mut pending = smallvec::SmallVec::<[MdValue; 8]>::from_elem(root, 1);
        while let Some(value) = pending.pop() {
            if let Some(constant) = value.as_constant() {
                self.visit_constant(module, constant, DependencyKind::Metadata, None);
            } else if let Some(node) = value.as_node().map(|node| module.node(node))
                && node.kind() == MdKind::Tuple
                && self.visited.insert(Visited::Node(node.id()))
            {
                let waiting = pending.len();
                pending.extend(node.fields().map(|field| field.value));
                pending[waiting..].reverse();
            }
        }
    }

    /// `holder` is the global whose data the constant is. The assembler computes such a constant, and not code.
    fn visit_constant(&mut self, module: &Module, root: Value, kind: DependencyKind, holder: Option<GlobalId>) {
        if root.names_global() {
            self.pending.push((root, kind));
        }
        while let Some((value, mut kind)) = self.pending.pop() {
            if !self.visited.insert(Visited::Constant(value, kind)) {
                continue;
            }
            let Some(constant) = module.constant(value) else {
                self.edges.extend(value.as_global().map(|global| Dependency { global, kind }));
                continue;
            };
            match constant {
                &Constant::BlockAddress { function, .. } => {
                    let kind = if kind == DependencyKind::Metadata { kind } else { DependencyKind::Body };
                    self.pending.push((function.into(), kind));
                }
                // A relocation can only subtract the address of the data that holds it.
                Constant::Expr(expr) if expr.inst.opcode() == Opcode::Sub && holder.is_some() => {
                    let subtracted = expr.inst.operand(1).and_then(|rhs| module.base_global(rhs));
                    if kind == DependencyKind::Address && subtracted.is_some() && subtracted != holder {
                        kind = DependencyKind::Definition;
                    }
                }
                _ => {}
            }
            let waiting = self.pending.len();
            constant.for_each_operand(|part| {
                if part.names_global() {
                    self.pending.push((part, kind));
                }
            });
            self.pending[waiting..].reverse();
        }
    }
}

/// The values of the attributes that name functions for LLVM to call.
fn callee_lists<'m>(module: &'m Module, attrs: AttrSet<'m>) -> impl Iterator<Item = &'m [u8]> {
    attrs.known().iter().filter_map(|attribute| {
        let &Attribute::String(key, value) = attribute else { return None };
        let names_callees = matches!(StringAttr::find(&module.symbol(key))?.info().value, StringValue::Callees);
        names_callees.then(|| module.symbol(value).as_bytes())
    })
}

/// The texts behind a function's [`Assembly`](DependencyKind::Assembly) and [`Attribute`](DependencyKind::Attribute)
/// edges, once for each use. They may also name symbols that no global stands for, such as labels.
pub fn symbol_texts<'m>(function: FunctionRef<'m>, mut visit: impl FnMut(&'m [u8])) {
    let module = function.module();
    callee_lists(module, function.attrs(AttrSlot::Function)).for_each(&mut visit);
    for (_, call) in function.body().calls() {
        callee_lists(module, module.attrs(call.attrs, AttrSlot::Function)).for_each(&mut visit);
        if let Some(Constant::InlineAsm(assembly)) = module.constant(call.callee) {
            visit(&assembly.template);
        }
    }
}

/// The members of each comdat, which a linker keeps or discards together. It needs no bodies, and borrows nothing.
#[derive(Clone, Debug, Default)]
pub struct ComdatMembers(HashMap<Symbol, Vec<GlobalId>>);

impl ComdatMembers {
    /// Indexes a module. An alias is in the comdat of the object that it leads to.
    pub fn new(module: &Module) -> Self {
        let mut members = HashMap::<_, Vec<_>>::new();
        for global in module.globals() {
            if let Some(comdat) = module.aliasee_object(global.id()).and_then(|object| object.comdat) {
                members.entry(comdat).or_default().push(global.id());
            }
        }
        Self(members)
    }

    /// The members of the comdat with this name, in the order of the module.
    pub fn of(&self, comdat: Symbol) -> &[GlobalId] {
        self.0.get(&comdat).map_or(&[], Vec::as_slice)
    }
}

//! The globals that a definition needs in order to run. What only metadata names is not among them.

use hashbrown::HashSet;
use ir_core::spec::attachments::{About, AttachmentInfo};
use ir_core::spec::attributes::{StringAttr, StringValue};
use ir_core::spec::instrumentation::COVERAGE_NAMES;
use ir_core::spec::intrinsics::IntrinsicInfo;
use ir_core::{
    AttrSlot, Attribute, BlockId, Constant, FunctionId, FunctionRef, GlobalId, GlobalKind, GlobalRef, Intrinsic,
    Module, Opcode, Operands, Value,
};

#[derive(Clone, Copy)]
pub(crate) enum Reference<'m> {
    /// A declaration will do.
    Address(GlobalId),
    /// It must be defined in the same module, as what an alias stands for must.
    Definition(GlobalId),
    /// The code of this very body is meant: by the address of a block, or by `llvm.localrecover`.
    Body(FunctionId),
    /// Inline assembly or an attribute, which may name anything.
    Assembly(&'m [u8]),
}

/// How much of a function is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent<'b> {
    /// Its personality, prefix, prologue and attachments.
    Header,
    /// Its body too.
    Whole,
    /// Only these blocks.
    Blocks(&'b [BlockId]),
}

/// What a global refers to, in the order of the text.
pub(crate) fn of_global<'m>(module: &'m Module, id: GlobalId, extent: Extent<'_>) -> Vec<Reference<'m>> {
    let (global, mut walk) = (module.global(id), Walk::new(module));
    let function = global.as_function().map(|function| module.function(function));
    if let (Some(function), Extent::Blocks(blocks)) = (function, extent) {
        walk.code(function, blocks.iter().copied());
        return walk.found;
    }
    let needs_definitions =
        matches!(global.kind(), GlobalKind::Alias | GlobalKind::IFunc) || global.name() == COVERAGE_NAMES;
    walk.data_of = Some(id);
    for (_, value) in global.operands() {
        walk.constant(value, if needs_definitions { Strength::Definition } else { Strength::Address });
    }
    for attachment in module.attachments(global.attachments()) {
        if AttachmentInfo::of(module.symbol(attachment.kind)).about == About::Binding {
            let named = module.node(attachment.node).fields().filter_map(|field| field.value.as_constant());
            named.for_each(|value| walk.constant(value, Strength::Definition));
        }
    }
    walk.found.extend(named_by_attributes(module, global).map(Reference::Assembly));
    if let (Some(function), Extent::Whole) = (function, extent) {
        walk.data_of = None;
        walk.code(function, function.body().blocks());
    }
    walk.found
}

/// The values of a function's attributes that name other functions, which LLVM will call.
pub(crate) fn named_by_attributes<'m>(
    module: &'m Module,
    global: GlobalRef<'_>,
) -> impl Iterator<Item = &'m [u8]> + use<'m> {
    module.attrs(global.attrs, AttrSlot::Function).known().iter().filter_map(|attribute| {
        let &Attribute::String(key, value) = attribute else { return None };
        matches!(StringAttr::find(&module.symbol(key))?.info().value, StringValue::Callees)
            .then(|| module.symbol(value).as_bytes())
    })
}

pub(crate) fn of_constant(module: &Module, value: Value) -> Vec<Reference<'_>> {
    let mut walk = Walk::new(module);
    walk.constant(value, Strength::Address);
    walk.found
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Strength {
    Address,
    Definition,
}

struct Walk<'m> {
    module: &'m Module,
    /// The global whose data is walked, which the assembler has to compute.
    data_of: Option<GlobalId>,
    seen: HashSet<(Value, Strength)>,
    pending: Vec<(Value, Strength)>,
    found: Vec<Reference<'m>>,
}

impl<'m> Walk<'m> {
    fn new(module: &'m Module) -> Self {
        Self { module, data_of: None, seen: HashSet::new(), pending: Vec::new(), found: Vec::new() }
    }

    fn code(&mut self, function: FunctionRef<'m>, blocks: impl Iterator<Item = BlockId>) {
        let module = self.module;
        for inst in blocks.flat_map(|block| function.body().block_insts(block)).map(|inst| function.body().inst(inst)) {
            inst.operands().for_each(|value| self.constant(value, Strength::Address));
            let Some(call) = inst.call_site() else { continue };
            if let Some(Constant::InlineAsm(assembly)) = module.constant(call.callee) {
                self.found.push(Reference::Assembly(&assembly.template));
            } else if inst.intrinsic(module) == Some(Intrinsic::Localrecover) {
                let parent = call.args.first().and_then(|&parent| module.as_function(module.base_global(parent)?));
                self.found.extend(parent.map(Reference::Body));
            } else if let Some(position) = inst.intrinsic(module).and_then(IntrinsicInfo::argument_with_initializer) {
                call.args.get(position).into_iter().for_each(|&arg| self.constant(arg, Strength::Definition));
            }
        }
    }

    fn constant(&mut self, root: Value, strength: Strength) {
        if root.names_global() {
            self.pending.push((root, strength));
        }
        while let Some((value, mut strength)) = self.pending.pop() {
            if !self.seen.insert((value, strength)) {
                continue;
            }
            let Some(constant) = self.module.constant(value) else {
                let reference = if strength == Strength::Address { Reference::Address } else { Reference::Definition };
                self.found.extend(value.as_global().map(reference));
                continue;
            };
            match constant {
                &Constant::BlockAddress { function, .. } => self.found.push(Reference::Body(function)),
                // A relocation can only subtract the place that it is in.
                Constant::Expr(expr) if expr.inst.opcode() == Opcode::Sub && self.data_of.is_some() => {
                    let subtracted = expr.inst.operands().nth(1).and_then(|rhs| self.module.base_global(rhs));
                    if subtracted.is_some() && subtracted != self.data_of {
                        strength = Strength::Definition;
                    }
                }
                _ => {}
            }
            let waiting = self.pending.len();
            constant.for_each_operand(|part| self.pending.extend(part.names_global().then_some((part, strength))));
            self.pending[waiting..].reverse();
        }
    }
}

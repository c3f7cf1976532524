//! Alias scopes declared by `llvm.experimental.noalias.scope.decl`. Each holds for one execution of its declaration,
//! so a copy of the declaration needs a new scope.

use hashbrown::{HashMap, HashSet};
use ir_core::spec::attachments::AttachmentKind;
use ir_core::{
    BlockId, Body, FunctionMut, FunctionRef, InstId, Intrinsic, Mapper, MdField, MdId, MdKind, MdOperand, MdStorage,
    MdValue, Module,
};

use super::Region;
use crate::map::{Cloner, Memo, MetadataPolicy, Translator};

/// Some of a function's instructions, for [`declared_scopes`] and [`RenewedScopes::adapt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Span<'a> {
    /// Whole blocks.
    Blocks(&'a [BlockId]),
    /// From one instruction to another, both included; to the end of the block if the second does not follow.
    Range(InstId, InstId),
}

impl Span<'_> {
    fn insts(self, body: &Body) -> Vec<InstId> {
        match self {
            Self::Blocks(blocks) => blocks.iter().flat_map(|&block| body.block_insts(block)).collect(),
            Self::Range(first, last) => {
                std::iter::successors(Some(first), |&inst| body.next_inst(inst).filter(|_| inst != last)).collect()
            }
        }
    }
}

/// The list that a call of `llvm.experimental.noalias.scope.decl` declares.
fn declared_list(function: FunctionRef<'_>, id: InstId) -> Option<MdId> {
    let inst = function.inst(id);
    inst.intrinsic(function.module()).filter(|&intrinsic| intrinsic == Intrinsic::ExperimentalNoaliasScopeDecl)?;
    if let MdOperand::Node(list) = function.metadata_arg(id, 0)? { Some(*list) } else { None }
}

pub(super) fn scopes_declared_by(function: FunctionRef<'_>, insts: &[InstId]) -> Vec<MdId> {
    let mut seen = HashSet::new();
    let lists = insts.iter().filter_map(|&inst| declared_list(function, inst));
    lists.flat_map(|list| function.module().node(list).children()).filter(|&scope| seen.insert(scope)).collect()
}

/// The alias scopes that some code declares, each once. A copy of that code needs new ones.
#[doc(alias = "identifyNoAliasScopesToClone")]
pub fn declared_scopes(function: FunctionRef<'_>, span: Span<'_>) -> Vec<MdId> {
    scopes_declared_by(function, &span.insts(&function))
}

/// Makes code outside each of these disjoint regions stop naming the scopes that the region declares.
///
/// Such code is in the scope of the last iteration that ran. Once a loop is unrolled, that may be any of its copies.
pub(super) fn confine_scopes<'r>(function: &mut FunctionMut<'_>, regions: impl Iterator<Item = &'r Region>) {
    let mut declared_in: HashMap<MdId, Vec<&Region>> = HashMap::new();
    for region in regions {
        for scope in declared_scopes(function.view(), Span::Blocks(&region.blocks)) {
            declared_in.entry(scope).or_default().push(region);
        }
    }
    if declared_in.is_empty() {
        return;
    }
    for inst in function.insts().collect::<Vec<_>>() {
        for kind in [AttachmentKind::AliasScope, AttachmentKind::Noalias] {
            let Some(list) = function.attachment(inst, kind) else { continue };
            let block = function.block_of(inst);
            let mut regions = function.module().node(list).children().filter_map(|scope| declared_in.get(&scope));
            if regions.any(|regions| regions.iter().any(|region| !region.contains(block))) {
                drop(regions);
                function.set_attachment(inst, kind, None);
            }
        }
    }
}

/// A new scope in the domain of an old one, with `suffix` after its name if it has one.
pub(super) fn new_scope(module: &mut Module, old: MdId, suffix: &[u8]) -> MdId {
    let old = module.node(old);
    let domain = old.operand(1);
    let name = old.operand_string(2).map(|name| name.with_suffix(suffix));
    let name = name.map(|name| MdValue::String(module.intern_symbol(name)));
    new_alias_node(module, domain.into_iter().chain(name))
}

/// A new scope or domain: a distinct tuple whose first operand is itself.
pub(crate) fn new_alias_node(module: &mut Module, operands: impl IntoIterator<Item = MdValue>) -> MdId {
    let id = module.reserve_node();
    let fields: Vec<MdField> = [id.into()].into_iter().chain(operands).map(MdField::from).collect();
    module.set_node(id, MdKind::Tuple, MdStorage::Distinct, &fields);
    id
}

/// New alias scopes that replace old ones, for one copy of the code that declares them.
///
/// The transforms of this crate renew scopes themselves. This is for code that a pass has copied in another way.
#[derive(Clone, Debug)]
#[doc(alias("cloneNoAliasScopes", "adaptNoAliasScopes"))]
pub struct RenewedScopes(Memo);

impl RenewedScopes {
    /// Makes a scope for each of these, in the same domain, and with `suffix` after its name.
    pub fn new(module: &mut Module, scopes: &[MdId], suffix: impl AsRef<[u8]>) -> Self {
        let nodes = scopes.iter().map(|&old| (old, new_scope(module, old, suffix.as_ref()))).collect();
        Self(Memo { nodes, ..Memo::default() })
    }

    /// The scope that stands for an old one.
    pub fn get(&self, old: MdId) -> Option<MdId> {
        self.0.nodes.get(old).filter(|&new| new != old)
    }

    /// Makes some code declare and name the new scopes where it had the old.
    pub fn adapt(&mut self, function: &mut FunctionMut<'_>, span: Span<'_>) {
        let mut cloner = Cloner::new().metadata(MetadataPolicy::Share);
        for inst in span.insts(function) {
            let attachments = function.attachments(inst);
            let declared = declared_list(function.view(), inst);
            let mut translator = Translator::new(function.module_mut(), &mut cloner, &mut self.0);
            let attachments = translator.attachments(attachments);
            let list = declared.map(|list| translator.node(list));
            function.set_attachments(inst, attachments);
            if let Some(list) = list.filter(|_| list != declared) {
                let operand = function.add_md_operand(MdOperand::Node(list));
                function.edit_any(inst, |inst| inst.call_site_mut().map(|call| call.args[0] = operand.into()));
            }
        }
    }
}

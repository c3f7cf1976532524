//! Alias scopes, which hold for one run of the callee and so must be new for each call.

use hashbrown::{HashMap, HashSet};
use ir_core::inst::Effects;
use ir_core::spec::attachments::{About, AttachmentKind};
use ir_core::{
    AttachmentsId, AttrKind, AttrSlot, Body, BodyMark, Builder, FunctionMut, Inst, InstId, Intrinsic, MdField, MdId,
    MdKind, MdOperand, MdValue, Module, Position, Value,
};
use smallvec::SmallVec;

use super::Inlining;
use crate::map::ValueMap;
use crate::region::new_alias_node;

/// The domains of a body's scopes that are identified by a string, each with its string.
pub(super) fn named_domains(module: &Module, callee: &Body) -> Vec<(MdId, MdValue)> {
    let Some(kind) = module.find_symbol("alias.scope") else { return Vec::new() };
    let (mut named, mut last) = (Vec::new(), None);
    for attachment in callee.insts_since(BodyMark::START).flat_map(|inst| module.attachments(callee.attachments(inst)))
    {
        if attachment.kind == kind && last.replace(attachment.node) != Some(attachment.node) {
            let domains =
                module.node(attachment.node).children().filter_map(|scope| module.node(scope).operand(1)?.as_node());
            let name = |domain| module.node(domain).operand(0).filter(|id| matches!(id, MdValue::String(_)));
            named.extend(domains.filter_map(|domain| Some((domain, name(domain)?))));
        }
    }
    let mut seen = HashSet::new();
    named.retain(|&(domain, _)| seen.insert(domain));
    named
}

/// The mapper renews distinct domains, and every scope in a renewed domain. A domain with a string id is not
/// distinct, so it gets its new node here.
pub(super) fn renew_named_domains(module: &mut Module, named: &[(MdId, MdValue)], map: &mut ValueMap) {
    named.iter().for_each(|&(domain, name)| map.insert_node(domain, new_alias_node(module, [name])));
}

fn declare_scope(builder: &mut Builder<'_>, scopes: MdId) {
    let scopes = builder.add_md_operand(MdOperand::Node(scopes));
    builder.call_intrinsic(Intrinsic::ExperimentalNoaliasScopeDecl, &[], [scopes]);
}

/// Appends to list-valued attachments. Most accesses share one set of attachments, so the results are cached.
struct ListExtender<'e> {
    /// The kinds of attachment, and the list that each gains.
    additions: &'e [(&'static str, MdId)],
    known: HashMap<AttachmentsId, AttachmentsId>,
}

impl<'e> ListExtender<'e> {
    fn new(additions: &'e [(&'static str, MdId)]) -> Self {
        Self { additions, known: HashMap::new() }
    }

    fn extend(&mut self, function: &mut FunctionMut<'_>, inst: InstId) {
        let old = function.attachments(inst);
        let module = function.module_mut();
        let add = |list, &(kind, more): &(&str, MdId)| extend_list(module, list, kind, more);
        let new = *self.known.entry(old).or_insert_with(|| self.additions.iter().fold(old, add));
        function.set_attachments(inst, new);
    }
}

fn extend_list(module: &mut Module, attachments: AttachmentsId, kind: &str, more: MdId) -> AttachmentsId {
    let Some(own) = module.attachment(attachments, kind) else {
        return module.with_attachment(attachments, kind, Some(more));
    };
    let mut sorted: SmallVec<[MdId; 16]> = members(module, own).collect();
    sorted.sort_unstable();
    let new = members(module, more).filter(|node| sorted.binary_search(node).is_err());
    let all: Vec<MdField> = members(module, own).chain(new).map(MdField::from).collect();
    let list = module.intern_node(MdKind::Tuple, &all);
    module.with_attachment(attachments, kind, Some(list))
}

/// An access group that stands alone counts as a list of itself.
fn members(module: &Module, list: MdId) -> impl Iterator<Item = MdId> {
    let node = module.node(list);
    node.children().chain((node.is_distinct() && node.fields().len() == 0).then_some(list))
}

/// The parameter, alloca or global that a load or a store is sure to go through.
fn accessed_object(body: &Body, inst: &Inst) -> Option<Value> {
    let object = body.underlying_object(match inst {
        Inst::Load(load) => load.ptr,
        Inst::Store(store) => store.ptr,
        _ => return None,
    });
    let is_slot = object.as_inst().is_some_and(|slot| matches!(body.inst(slot), Inst::Alloca(_)));
    (is_slot || object.as_param().is_some() || object.as_global().is_some()).then_some(object)
}

impl Inlining<'_> {
    /// Adds the call's alias scopes and access groups to each copied memory access.
    pub(super) fn propagate_access_metadata(&mut self) {
        if self.function.attachments(self.site.call) == AttachmentsId::EMPTY {
            return;
        }
        let function = self.function.view();
        let listed = |kind| Some((kind, function.attachment(self.site.call, kind)?));
        let kinds = AttachmentKind::all().iter().filter(|kind| kind.info().about == About::Accesses);
        let additions: Vec<_> = kinds.map(|kind| kind.keyword()).filter_map(listed).collect();
        if additions.is_empty() {
            return;
        }
        let mut extender = ListExtender::new(&additions);
        for inst in self.insts() {
            if self.function.inst(inst).effects(self.module()).intersects(Effects::READS | Effects::WRITES) {
                extender.extend(&mut self.function, inst);
            }
        }
    }

    /// Keeps what `noalias` parameters promised, for the loads and stores whose object is known.
    pub(super) fn scope_noalias_parameters(&mut self, callee: &Body, map: &ValueMap) {
        let attrs = self.module().function(self.site.callee);
        let is_noalias = |&(position, _): &(usize, _)| attrs.attrs(AttrSlot::Param(position)).has(AttrKind::NoAlias);
        let mut params: Vec<Value> =
            callee.params().iter().enumerate().filter(is_noalias).map(|(_, &param)| param.into()).collect();
        if params.is_empty() || !self.options.noalias_scopes {
            return;
        }
        let access = |(old, new)| Some((accessed_object(callee, callee.inst(old))?, new));
        let accesses: Vec<(Value, InstId)> = map.insts().filter_map(access).collect();
        // A scope says something only where there are accesses both inside and outside it.
        params.retain(|param| accesses.iter().any(|it| it.0 == *param) && accesses.iter().any(|it| it.0 != *param));
        if params.is_empty() {
            return;
        }

        let domain = new_alias_node(self.function.module_mut(), []);
        let mut builder = self.function.at(Position::before(self.site.call));
        let new_scope = |_| {
            let scope = new_alias_node(builder.module_mut(), [domain.into()]);
            let list = builder.module_mut().intern_tuple([scope]);
            declare_scope(&mut builder, list);
            scope
        };
        let scopes: Vec<MdId> = params.iter().map(new_scope).collect();
        // The lists to add for an access through each parameter, and last those for any other object.
        let lists = |inside: usize| {
            let mut outside = scopes.clone();
            let inside = Vec::from_iter((inside < scopes.len()).then(|| outside.remove(inside)));
            let lists =
                [("alias.scope", inside), ("noalias", outside)].into_iter().filter(|(_, list)| !list.is_empty());
            lists.map(|(kind, list)| (kind, self.function.module_mut().intern_tuple(list))).collect::<Vec<_>>()
        };
        let additions: Vec<_> = (0..=params.len()).map(lists).collect();
        let mut extenders: Vec<_> = additions.iter().map(|additions| ListExtender::new(additions)).collect();
        for (object, inst) in accesses {
            let index = params.iter().position(|&param| param == object).unwrap_or(params.len());
            extenders[index].extend(&mut self.function, inst);
        }
    }
}

//! Alias scopes, which hold for one run of the callee and so must be new for each call.

use ir_core::inst::Effects;
use ir_core::{
    AttachmentsId, AttrKind, AttrSlot, Body, FunctionMut, Inst, InstId, MdField, MdId, MdKind, MdValue, Module,
    Position, Storage, Value,
};

use super::Inlining;
use crate::ValueMap;
use crate::intrinsics::declare_scope;

/// How many casts and address computations are looked through for the object behind a pointer.
const MAX_STEPS: usize = 32;

/// A new scope or domain: a node that names itself first.
fn anonymous(module: &mut Module, rest: &[MdValue]) -> MdId {
    let id = module.reserve_node();
    let fields: Vec<MdField> = [id.into()].into_iter().chain(rest.iter().copied()).map(MdField::from).collect();
    module.set_node(id, MdKind::Tuple, Storage::Distinct, &fields);
    id
}

/// The mapper renews distinct domains, and every scope in a renewed domain. One that goes by a string is not
/// distinct, so it gets its new node here.
pub(super) fn renew_named_domains(module: &mut Module, callee: &Body, map: &mut ValueMap) {
    let Some(kind) = module.find_symbol("alias.scope") else { return };
    let lists = callee
        .insts()
        .flat_map(|inst| module.attachments(callee.attachments(inst)))
        .filter(|attachment| attachment.kind == kind);
    let domains = lists
        .flat_map(|list| module.node(list.node).children())
        .filter_map(|scope| module.node(scope).operand(1)?.as_node());
    let named: Vec<_> = domains
        .filter_map(|domain| {
            Some((domain, module.node(domain).operand(0).filter(|id| matches!(id, MdValue::String(_)))?))
        })
        .collect();
    for (domain, name) in named {
        if map.node(domain).is_none() {
            map.insert_node(domain, anonymous(module, &[name]));
        }
    }
}

/// Adds to the list in an attachment. An access group that stands alone counts as a list of itself.
fn extend_list(function: &mut FunctionMut<'_>, inst: InstId, kind: &str, more: &[MdId]) {
    if more.is_empty() {
        return;
    }
    let mut all = function.view().attachment(inst, kind).map_or_else(Vec::new, |list| members(function.module(), list));
    let own = all.len();
    for node in more {
        if !all[..own].contains(node) {
            all.push(*node);
        }
    }
    let list = function.module_mut().intern_tuple(all);
    function.set_attachment(inst, kind, Some(list));
}

fn members(module: &Module, list: MdId) -> Vec<MdId> {
    let node = module.node(list);
    if node.is_distinct() && node.fields().len() == 0 { vec![list] } else { node.children().collect() }
}

/// The parameter, alloca or global that a load or a store is sure to go through.
fn accessed_object(body: &Body, inst: &Inst) -> Option<Value> {
    let mut pointer = match inst {
        Inst::Load(load) => load.ptr,
        Inst::Store(store) => store.ptr,
        _ => return None,
    };
    for _ in 0..MAX_STEPS {
        pointer = match pointer.as_inst().map(|source| body.inst(source)) {
            Some(Inst::GetElementPtr(address)) => address.base,
            Some(Inst::BitCast(cast)) => cast.value,
            Some(Inst::AddrSpaceCast(cast)) => cast.value,
            Some(Inst::Alloca(_)) => return Some(pointer),
            Some(_) => return None,
            None => return (pointer.as_param().is_some() || pointer.as_global().is_some()).then_some(pointer),
        };
    }
    None
}

impl Inlining<'_> {
    /// What the call says of its accesses holds for each access that is copied.
    pub(super) fn pass_on_access_metadata(&mut self) {
        if self.function.attachments(self.site.call) == AttachmentsId::EMPTY {
            return;
        }
        for kind in ["alias.scope", "noalias", "llvm.access.group", "llvm.mem.parallel_loop_access"] {
            let Some(list) = self.function.view().attachment(self.site.call, kind) else { continue };
            let more = members(self.function.module(), list);
            for inst in self.insts() {
                if self.function.inst(inst).effects(self.function.module()).intersects(Effects::READS | Effects::WRITES)
                {
                    extend_list(&mut self.function, inst, kind, &more);
                }
            }
        }
    }

    /// Keeps what `noalias` parameters promised, for the loads and stores whose object is known.
    pub(super) fn scope_noalias_parameters(&mut self, callee: &Body, map: &ValueMap) {
        let attrs = self.function.module().function(self.site.callee);
        let is_noalias = |&(position, _): &(usize, _)| attrs.attrs(AttrSlot::Param(position)).has(AttrKind::NoAlias);
        let mut params: Vec<Value> =
            callee.params().iter().enumerate().filter(is_noalias).map(|(_, &param)| param.into()).collect();
        if params.is_empty() || !self.options.noalias_scopes {
            return;
        }
        let access = |old| accessed_object(callee, callee.inst(old)).zip(map.inst(old));
        let accesses: Vec<(Value, InstId)> = callee.insts().filter_map(access).collect();
        // A scope says something only where there are accesses both inside and outside it.
        params.retain(|param| {
            accesses.iter().any(|(object, _)| object == param) && accesses.iter().any(|(object, _)| object != param)
        });
        if params.is_empty() {
            return;
        }

        let domain = anonymous(self.function.module_mut(), &[]);
        let mut builder = self.function.at(Position::before(self.site.call));
        let new_scope = |_| {
            let scope = anonymous(builder.module_mut(), &[domain.into()]);
            let list = builder.module_mut().intern_tuple([scope]);
            declare_scope(&mut builder, list);
            scope
        };
        let scopes: Vec<MdId> = params.iter().map(new_scope).collect();
        for (object, inst) in accesses {
            for (kind, is_inside) in [("alias.scope", true), ("noalias", false)] {
                let picked = params.iter().zip(&scopes).filter(|(param, _)| (**param == object) == is_inside);
                extend_list(&mut self.function, inst, kind, &picked.map(|(_, scope)| *scope).collect::<Vec<_>>());
            }
        }
    }
}

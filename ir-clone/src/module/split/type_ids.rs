//! The identity of a class that has no external name is a distinct node, which no two modules can share. Where
//! several parts use one, it becomes a string.

use hashbrown::HashMap;
use ir_core::spec::instrumentation::VCALL_VISIBILITY;
use ir_core::spec::intrinsics::IntrinsicInfo;
use ir_core::{GlobalId, GlobalRef, InstId, MdId, MdOperand, MdValue, Module, Symbol, TypeId};

use super::owners::Owners;

/// The calls that test a type by its node, with the position of that argument.
fn type_tests(module: &Module, global: GlobalRef<'_>) -> Vec<(InstId, usize, MdId)> {
    let Some(function) = global.as_function().map(|function| module.function(function)) else { return Vec::new() };
    let test = |inst| {
        let position = IntrinsicInfo::type_id_argument(function.inst(inst).intrinsic(module)?)?;
        if let MdOperand::Node(id) = *function.metadata_arg(inst, position)? {
            Some((inst, position, id))
        } else {
            None
        }
    };
    function.insts().filter_map(test).collect()
}

/// The node in an attachment that is `!type !{offset, node}`.
fn attached_type_id(module: &Module, attachment: ir_core::Attachment) -> Option<MdId> {
    (module.symbol(attachment.kind) == "type").then(|| module.node(attachment.node).operand(1)?.as_node())?
}

/// The type identifiers of the source that each part shares with another, each with a number that all parts agree on.
#[derive(Clone, Debug)]
pub(super) struct SharedTypeIds(HashMap<usize, Vec<(MdId, usize)>>);

impl SharedTypeIds {
    pub fn new(source: &Module, owners: &Owners) -> Self {
        let is_test = |global: GlobalRef<'_>| {
            let intrinsic = global.as_function().and_then(|function| source.function(function).intrinsic());
            intrinsic.and_then(IntrinsicInfo::type_id_argument).is_some()
        };
        let has_tests = source.globals().any(is_test);
        let mut users = HashMap::<MdId, Vec<usize>>::new();
        let mut shared = Vec::new();
        for (part, contents) in owners.all_contents() {
            // A declaration that is made of a definition has no `!type`.
            let declarations = contents.declared.iter().copied().filter(|&global| owners.owner(global).is_none());
            for global in contents.definitions().chain(declarations).map(|global| source.global(global)) {
                let attachments = source.attachments(global.attachments()).iter();
                let mut ids: Vec<MdId> = attachments.filter_map(|&it| attached_type_id(source, it)).collect();
                if has_tests {
                    ids.extend(type_tests(source, global).into_iter().map(|(_, _, id)| id));
                }
                for id in ids {
                    let parts = users.entry(id).or_default();
                    if parts.last() != Some(&part) {
                        parts.push(part);
                        shared.extend((parts.len() == 2).then_some(id));
                    }
                }
            }
        }
        let mut by_part = HashMap::<_, Vec<_>>::new();
        for (number, id) in shared.into_iter().enumerate() {
            users[&id].iter().for_each(|&part| by_part.entry(part).or_default().push((id, number)));
        }
        Self(by_part)
    }

    /// Gives strings that end in `suffix` to those of a part. `imported` gives its node for one of the source.
    pub fn name(&self, part: usize, module: &mut Module, suffix: &str, imported: impl Fn(MdId) -> Option<MdId>) {
        let Some(shared) = self.0.get(&part) else { return };
        let name = |&(id, number)| Some((imported(id)?, module.intern_symbol(format!("{number}{suffix}"))));
        let names: HashMap<MdId, Symbol> = shared.iter().filter_map(name).collect();
        for global in module.globals().map(GlobalRef::id).collect::<Vec<_>>() {
            rename_in_attachments(module, global, &names);
            for (call, position, id) in type_tests(module, module.global(global)) {
                let (Some(&name), Some(function)) = (names.get(&id), module.as_function(global)) else { continue };
                let mut function = module.edit(function);
                let name = function.add_md_operand(MdOperand::String(name));
                function.set_operand(call, position + 1, name);
            }
        }
    }
}

fn rename_in_attachments(module: &mut Module, global: GlobalId, names: &HashMap<MdId, Symbol>) {
    let old = module.global(global).attachments();
    let mut attachments = module.attachments(old).to_vec();
    for attachment in &mut attachments {
        if let Some(&name) = attached_type_id(module, *attachment).and_then(|id| names.get(&id)) {
            let offset = module.node(attachment.node).operand(0).expect("it has a second operand");
            attachment.node = module.intern_tuple([offset, MdValue::String(name)]);
        }
    }
    if attachments != module.attachments(old) {
        let attachments = module.intern_attachments(&attachments);
        module.set_global_attachments(global, attachments);
        widen_vcall_visibility(module, global);
    }
}

/// Other parts now make virtual calls through a vtable, so LLVM must not erase the functions that this one never calls.
fn widen_vcall_visibility(module: &mut Module, vtable: GlobalId) {
    const LINKAGE_UNIT: u64 = 1;
    let Some(old) = module.global(vtable).attachment(VCALL_VISIBILITY).map(|node| module.node(node)) else { return };
    if old.operand_u64(0) > Some(LINKAGE_UNIT) {
        let mut operands: Vec<MdValue> = old.fields().map(|field| field.value).collect();
        operands[0] = module.const_int(TypeId::I64, LINKAGE_UNIT).into();
        let new = module.intern_tuple(operands);
        module.set_global_attachment(vtable, VCALL_VISIBILITY, Some(new));
    }
}

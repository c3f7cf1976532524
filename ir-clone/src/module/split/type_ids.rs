//! The identity of a class that has no external name is a distinct node, which no two modules can share. Where both
//! halves of a split use one, it becomes a string.

use hashbrown::HashMap;
use ir_core::spec::intrinsics::IntrinsicInfo;
use ir_core::{GlobalRef, InstId, MdId, MdOperand, MdValue, Module, Symbol, ValueKind};

use super::ModuleSplit;
use super::owners::Half;

/// The calls that test a type by its node, with the position of that argument.
fn tests(module: &Module, global: GlobalRef<'_>) -> Vec<(InstId, usize, MdId)> {
    let Some(function) = global.as_function().map(|function| module.function(function)) else { return Vec::new() };
    let test = |inst| {
        let position = IntrinsicInfo::type_id_argument(function.inst(inst).intrinsic(module)?)?;
        let ValueKind::Metadata(operand) = function.inst(inst).call_site()?.args.get(position)?.kind() else {
            return None;
        };
        if let MdOperand::Node(id) = *function.md_operand(operand) { Some((inst, position, id)) } else { None }
    };
    function.insts().filter_map(test).collect()
}

/// The node in an attachment that is `!type !{offset, node}`.
fn member_of(module: &Module, attachment: ir_core::Attachment) -> Option<MdId> {
    (module.symbol(attachment.kind) == "type").then(|| module.node(attachment.node).operand(1)?.as_node())?
}

impl ModuleSplit<'_> {
    /// Those of the source, in the order of their first use.
    fn shared_type_ids(&self) -> Vec<MdId> {
        let (source, mut halves, mut shared) = (self.source, HashMap::new(), Vec::new());
        for global in source.globals().filter(|global| !global.is_declaration()) {
            let half = if self.is_picked(global.id()) { Half::Picked } else { Half::Rest };
            let members = source.attachments(global.attachments()).iter().filter_map(|&found| member_of(source, found));
            for id in members.chain(tests(source, global).into_iter().map(|(_, _, id)| id)) {
                let first = halves.entry(id).or_insert(Some(half));
                shared.extend(first.take_if(|first| *first != half).map(|_| id));
            }
        }
        shared
    }

    /// `imported` gives the node of `module` that stands for one of the source.
    pub(super) fn name_shared_type_ids(&self, module: &mut Module, imported: impl Fn(MdId) -> Option<MdId>) {
        let name =
            |(number, id)| Some((imported(id)?, module.intern_symbol(format!("{number}.split.{}", self.fingerprint))));
        let names: HashMap<MdId, Symbol> = self.shared_type_ids().into_iter().enumerate().filter_map(name).collect();
        let globals: Vec<_> = module.globals().filter(|_| !names.is_empty()).map(GlobalRef::id).collect();
        for global in globals {
            let mut attachments = module.attachments(module.global(global).attachments()).to_vec();
            for attachment in &mut attachments {
                if let Some(&name) = member_of(module, *attachment).and_then(|id| names.get(&id)) {
                    let offset = module.node(attachment.node).operand(0).expect("it has a second operand");
                    attachment.node = module.intern_tuple([offset, MdValue::String(name)]);
                }
            }
            let attachments = module.intern_attachments(&attachments);
            module.set_global_attachments(global, attachments);
            for (call, position, id) in tests(module, module.global(global)) {
                let (Some(&name), Some(function)) = (names.get(&id), module.as_function(global)) else { continue };
                let mut function = module.edit(function);
                let name = function.add_md_operand(MdOperand::String(name));
                function.set_operand(call, position + 1, name);
            }
        }
    }
}

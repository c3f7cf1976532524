//! The identity of a class that has no external name is a distinct node, which no two modules can share. Where both
//! partitions of a split use one, it becomes a string.

use hashbrown::HashMap;
use ir_core::spec::intrinsics::IntrinsicInfo;
use ir_core::{GlobalRef, InstId, MdId, MdOperand, MdValue, Module, Symbol};

use super::ModuleSplit;
use super::owners::Side;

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

impl ModuleSplit<'_> {
    /// The source's type identifiers that both partitions use, in the order in which the second one does.
    fn shared_type_ids(&self) -> Vec<MdId> {
        let source = self.source;
        let (mut sides, mut shared) = (HashMap::new(), Vec::new());
        for global in source.globals().filter(|global| !global.is_declaration()) {
            let side = if self.is_picked(global.id()) { Side::Picked } else { Side::Rest };
            let members =
                source.attachments(global.attachments()).iter().filter_map(|&it| attached_type_id(source, it));
            for id in members.chain(type_tests(source, global).into_iter().map(|(_, _, id)| id)) {
                let first = sides.entry(id).or_insert(Some(side));
                if first.take_if(|first| *first != side).is_some() {
                    shared.push(id);
                }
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
                if let Some(&name) = attached_type_id(module, *attachment).and_then(|id| names.get(&id)) {
                    let offset = module.node(attachment.node).operand(0).expect("it has a second operand");
                    attachment.node = module.intern_tuple([offset, MdValue::String(name)]);
                }
            }
            let attachments = module.intern_attachments(&attachments);
            module.set_global_attachments(global, attachments);
            for (call, position, id) in type_tests(module, module.global(global)) {
                let (Some(&name), Some(function)) = (names.get(&id), module.as_function(global)) else { continue };
                let mut function = module.edit(function);
                let name = function.add_md_operand(MdOperand::String(name));
                function.set_operand(call, position + 1, name);
            }
        }
    }
}

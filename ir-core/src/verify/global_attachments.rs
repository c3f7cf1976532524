//! The metadata on functions, variables and ifuncs, apart from debug info.

use super::Verifier;
use super::attachments::check_ranges;
use super::casts::strip_constant_casts;
use super::profiles::check_entry_count;
use super::tbaa::integer_at;
use crate::inst::rules::{Checked, require};
use crate::ir::{Attachment, GlobalKind, GlobalRef, MdValue, Node, Type};
use crate::spec::attachments::AttachmentKind as Kind;

impl Verifier<'_> {
    pub(super) fn check_global_attachments(&mut self, global: GlobalRef<'_>) {
        let module = self.module;
        let attachments = module.attachments(global.attachments());
        for &Attachment { kind: name, node } in attachments {
            let Some(kind) = Kind::from_keyword(module.symbol(name)) else { continue };
            let is_sole = || attachments.iter().filter(|other| other.kind == name).nth(1).is_none();
            let node = module.node(node);
            let checked = match (kind, global.kind()) {
                (Kind::Prof | Kind::ImplicitRef, GlobalKind::Function) | (Kind::ImplicitRef, _)
                    if global.is_declaration() =>
                {
                    self.fault(format!("a declaration cannot have `!{kind}`"));
                    continue;
                }
                (Kind::Prof, GlobalKind::IFunc) => require(false, "an ifunc cannot have a profile"),
                (Kind::Prof | Kind::KcfiType, GlobalKind::Function) if !global.is_declaration() && !is_sole() => {
                    require(false, "a function can have only one")
                }
                (Kind::Prof, GlobalKind::Function) => check_entry_count(node),
                (Kind::KcfiType, GlobalKind::Function) => require(
                    node.fields().len() == 1 && integer_at(module, node, 0).is_some_and(|hash| hash.bits() == 32),
                    "the node must be one `i32`",
                ),
                (Kind::Associated | Kind::ImplicitRef, _) => self.check_binding(global, node),
                (Kind::AbsoluteSymbol, _) => self.check_absolute_symbol(global, node),
                _ => continue,
            };
            if let Err(error) = checked {
                self.fault(format!("in its `!{kind}`, {error}"));
            }
        }
    }

    /// Checks a node that names the global which the linker keeps or drops along with this one.
    fn check_binding(&self, global: GlobalRef<'_>, node: Node<'_>) -> Checked {
        let module = self.module;
        match node.operand(0).filter(|_| node.fields().len() == 1) {
            Some(MdValue::Constant(other)) if matches!(module.ty(module.type_of(other)), Type::Ptr(_)) => {
                require(strip_constant_casts(module, other) != global.id(), "a global cannot name itself")
            }
            // Older releases left this where they deleted the other global.
            Some(MdValue::Null) if !self.applies_current_rules() => Ok(()),
            _ => require(false, "the node must be one pointer"),
        }
    }

    fn check_absolute_symbol(&self, global: GlobalRef<'_>, node: Node<'_>) -> Checked {
        let Some(layout) = self.layout() else { return Ok(()) };
        let bits = layout.pointer_bits(global.addr_space());
        let is_all_ones =
            |index| integer_at(self.module, node, index).is_some_and(|end| end.bits() == bits && end.is_all_ones());
        // That pair stands for any address.
        if node.fields().len() == 2 && is_all_ones(0) && is_all_ones(1) {
            return Ok(());
        }
        check_ranges(self.module, node, &Type::Int(bits))
    }
}

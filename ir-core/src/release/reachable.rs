//! Scanning all that a module would print, and skipping the unused entries of its tables.

use hashbrown::HashSet;

use super::scan::{OnConstruct, Scan};
use crate::ir::{AttachmentsId, AttrListId, Constant, Item, MdId, MdOperand, TypeId, Value, ValueKind};
use crate::traits::{Field, Operands, Reference};

/// An entry of one of the module's shared tables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shared {
    Type(TypeId),
    Constant(Value),
    Attrs(AttrListId),
    Attachments(AttachmentsId),
    Node(MdId),
}

#[derive(Default)]
struct Worklist {
    seen: HashSet<Shared>,
    pending: Vec<Shared>,
}

impl Worklist {
    fn add(&mut self, shared: Shared) {
        if self.seen.insert(shared) {
            self.pending.push(shared);
        }
    }

    fn follow(&mut self, reference: Reference) {
        match reference {
            Reference::Value(value) if value.kind() == ValueKind::Constant => self.add(Shared::Constant(value)),
            Reference::Type(ty) => self.add(Shared::Type(ty)),
            Reference::Attrs(list) => self.add(Shared::Attrs(list)),
            Reference::Node(node) => self.add(Shared::Node(node)),
            Reference::Value(_) | Reference::Successor(_) | Reference::Incoming(_) | Reference::Symbol(_) => {}
        }
    }
}

impl<F: OnConstruct> Scan<'_, F> {
    pub(super) fn reachable(&mut self) {
        let (module, mut work) = (self.module, Worklist::default());
        for global in module.globals() {
            self.global(global, &mut |_, _| {});
            work.add(Shared::Type(global.value_type()));
            work.add(Shared::Attachments(global.attachments()));
            global.props().visit(&mut |reference| work.follow(reference));
            global.operands().for_each(|(_, value)| work.follow(Reference::Value(value)));
            if let Some(function) = global.as_function().map(|id| module.function(id)) {
                for item in function.blocks().flat_map(|block| function.block_items(block)) {
                    function.row(item.slot()).visit(&mut |reference| {
                        if let Reference::Value(value) = reference
                            && let ValueKind::Metadata(operand) = value.kind()
                        {
                            MdOperand::visit(function.md_operand(operand), &mut |inner| work.follow(inner));
                        }
                        work.follow(reference);
                    });
                    function.location(item).into_iter().for_each(|location| work.add(Shared::Node(location)));
                    if let Item::Inst(inst) = item {
                        work.add(Shared::Attachments(function.attachments(inst)));
                    }
                }
            }
            self.drain_worklist(&mut work);
        }
        self.module_level();
        module.identified_structs().iter().for_each(|&ty| work.add(Shared::Type(ty)));
        let named = module.all_named_metadata().iter().flat_map(|named| &named.nodes);
        named.for_each(|&node| work.add(Shared::Node(node)));
        self.drain_worklist(&mut work);
    }

    fn drain_worklist(&mut self, work: &mut Worklist) {
        let module = self.module;
        while let Some(shared) = work.pending.pop() {
            match shared {
                Shared::Type(ty) => {
                    self.ty(module.ty(ty));
                    module.ty(ty).children().for_each(|child| work.add(Shared::Type(child)));
                }
                Shared::Constant(value) => {
                    let (ty, constant) = &module.constants.items()[value.index()];
                    self.constant(constant);
                    work.add(Shared::Type(*ty));
                    match constant {
                        Constant::Expr(expr) => expr.inst.visit(&mut |reference| work.follow(reference)),
                        _ => constant.for_each_operand(|operand| work.follow(Reference::Value(operand))),
                    }
                }
                Shared::Attrs(list) => {
                    for attribute in module.attr_slots(list).flat_map(|(_, set)| module.attr_set(set).as_slice()) {
                        self.attribute(attribute);
                        attribute.visit(&mut |reference| work.follow(reference));
                    }
                }
                Shared::Attachments(list) => {
                    module.attachments(list).iter().for_each(|attachment| work.add(Shared::Node(attachment.node)));
                }
                Shared::Node(node) => {
                    self.node(module.node(node));
                    module.node(node).fields().for_each(|field| field.value.visit(&mut |inner| work.follow(inner)));
                }
            }
        }
    }
}

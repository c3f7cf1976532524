//! The counterpart of LLVM's `ValueEnumerator`: one walk that assigns the IDs of all module-level entities.
//!
//! To *reach* an entity is to note that the file must define it, and all that it refers to. Types and attributes get
//! their IDs when they are reached. Constants and metadata get theirs at the end, once they can be sorted.

use super::constants::{COUNT_OF_ONE, ConstantNumbers};
use super::metadata::MetadataNumbers;
use super::table::{Table, UNNUMBERED};
use super::types::TypeNumbers;
use crate::format::bitcode::codes::SYNC_SCOPES;
use crate::format::bitcode::error::{WriteError, Written, unrepresentable};
use crate::inst::{Alloca, Inst};
use crate::ir::{
    AttachmentsId, AttrListId, AttrSetId, AttrSlot, Attribute, Constant, DebugRecord, FunctionRef, GlobalId,
    GlobalKind, InstId, Item, MdOperand, Module, RecordKind, Symbol, Value, ValueKind,
};
use crate::traits::{Field, Operands, Reference};

pub struct ValueEnumerator<'m> {
    pub module: &'m Module,
    pub types: TypeNumbers,
    /// In the order of their value IDs, which come before those of constants.
    pub globals: Vec<GlobalId>,
    global_numbers: Vec<u32>,
    pub constants: ConstantNumbers,
    pub metadata: MetadataNumbers,
    pub attr_groups: Table<(AttrSlot, AttrSetId)>,
    pub attr_lists: Vec<AttrListId>,
    /// By list index: the index in `attr_lists` plus one. The empty list has 0.
    attr_list_numbers: Vec<u32>,
    pub kinds: Table<Symbol>,
    /// Whether some location is written as a `!dbg` attachment, as a distinct one must be.
    pub needs_dbg_kind: bool,
    reached_attachments: Vec<bool>,
    pub bundle_tags: Table<Symbol>,
    /// Without those that every module has.
    pub sync_scopes: Table<Symbol>,
    /// The first construct found that bitcode cannot hold.
    fault: Option<&'static str>,
}

impl<'m> ValueEnumerator<'m> {
    pub fn of(module: &'m Module) -> Written<Self> {
        let order = [GlobalKind::Variable, GlobalKind::Function, GlobalKind::Alias, GlobalKind::IFunc];
        let of_kind = |kind| module.globals().filter(move |global| global.kind() == kind).map(|global| global.id());
        let mut numbers = Self {
            module,
            types: TypeNumbers::new(module),
            globals: order.into_iter().flat_map(of_kind).collect(),
            global_numbers: vec![UNNUMBERED; module.globals.len()],
            constants: ConstantNumbers::new(module),
            metadata: MetadataNumbers::new(module),
            attr_groups: Table::default(),
            attr_lists: Vec::new(),
            attr_list_numbers: vec![0; module.attr_lists.len()],
            kinds: Table::default(),
            needs_dbg_kind: false,
            reached_attachments: vec![false; module.attachment_lists.len()],
            bundle_tags: Table::default(),
            sync_scopes: Table::default(),
            fault: None,
        };
        (0..).zip(&numbers.globals).for_each(|(number, global)| numbers.global_numbers[global.index()] = number);
        numbers.reach_common_types();
        module.identified_structs().iter().for_each(|&ty| numbers.reach_type(ty));
        for index in 0..numbers.globals.len() {
            numbers.reach_global(numbers.globals[index])?;
        }
        module.all_named_metadata().iter().flat_map(|named| &named.nodes).for_each(|&node| numbers.reach_node(node));
        numbers.finish_metadata();
        numbers.finish_constants();
        numbers.fault.map_or(Ok(()), unrepresentable)?;
        Ok(numbers)
    }

    #[cold]
    pub fn refuse(&mut self, what: &'static str) {
        self.fault.get_or_insert(what);
    }

    /// The value ID of a global or a constant.
    #[inline(always)]
    pub fn value(&self, value: Value) -> u32 {
        match value.as_global() {
            Some(global) => self.global_numbers[global.index()],
            None => self.constants.number(value),
        }
    }

    #[inline]
    pub fn attrs(&self, list: AttrListId) -> u64 {
        self.attr_list_numbers[list.index()].into()
    }

    /// The ID of `!dbg` follows the other kinds, since the module may have no symbol for it.
    pub fn dbg_kind(&self) -> u64 {
        self.kinds.items().len() as u64
    }

    pub fn sync_scope(&self, scope: Option<Symbol>) -> u64 {
        let name = self.module.name_or_empty(scope);
        let fixed = SYNC_SCOPES.iter().position(|fixed| name == *fixed).map(|index| index as u64);
        fixed.unwrap_or_else(|| SYNC_SCOPES.len() as u64 + self.sync_scopes.number_or_zero(scope) - 1)
    }

    fn reach_global(&mut self, id: GlobalId) -> Written {
        let global = self.module.global(id);
        self.reach_type(global.value_type());
        self.reach_type(self.module.type_of(id));
        self.reach_attrs(global.attrs);
        global.operands().for_each(|(_, value)| self.reach_constant(value));
        self.reach_attachments(global.attachments());
        let Some(function) = global.as_function().map(|id| self.module.function(id)) else { return Ok(()) };
        let mut last_location = None;
        for item in function.body().blocks().flat_map(|block| function.body().block_items(block)) {
            let location = function.location(item);
            match item {
                Item::Inst(inst) => {
                    self.reach_inst(function, inst)?;
                    if location != last_location
                        && let Some(node) = location
                    {
                        self.reach_location(node);
                    }
                    last_location = location;
                }
                Item::Record(record) => {
                    self.reach_record(function.record(record));
                    location.into_iter().for_each(|node| self.reach_node(node));
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn reach_inst(&mut self, function: FunctionRef<'m>, id: InstId) -> Written {
        let inst = function.body().inst(id);
        self.reach_type(function.result_type(id));
        self.reach_attachments(function.attachments(id));
        if let Inst::Custom(custom) = inst {
            let function = function.name().to_string();
            let mnemonic = custom.opcode().mnemonic();
            return Err(Box::new(WriteError::CustomInstruction { function, mnemonic }));
        }
        // Inline assembly has a record for each signature that it is called with.
        let mut assembly = None;
        if let Some(call) = inst.call_site() {
            call.bundles.iter().for_each(|bundle| _ = self.bundle_tags.add(bundle.tag));
            if let Some(Constant::InlineAsm(_)) = self.module.constant(call.callee) {
                assembly = Some(call.callee);
                self.reach_assembly(call.callee, call.function_type);
            }
        } else if let Inst::Alloca(Alloca { count: None, .. }) = inst {
            self.constants.add(COUNT_OF_ONE, 0);
        }
        inst.visit(&mut |reference| match reference {
            Reference::Value(value) if value.is_constant() => {
                if assembly.take() != Some(value) {
                    self.count_use(value);
                }
            }
            Reference::Value(value) => {
                if let ValueKind::Metadata(operand) = value.kind() {
                    self.reach_md_operand(function.md_operand(operand));
                }
            }
            Reference::Type(ty) => self.reach_type(ty),
            Reference::Attrs(list) => self.reach_attrs(list),
            Reference::Node(node) => self.reach_node(node),
            // The symbols of a call are bundle tags, and those of other instructions are sync scopes.
            Reference::Symbol(scope) => {
                if inst.call_site().is_none() && !SYNC_SCOPES.iter().any(|fixed| self.module.symbol(scope) == *fixed) {
                    self.sync_scopes.add(scope);
                }
            }
            Reference::Successor(_) | Reference::Incoming(_) => {}
        });
        Ok(())
    }

    fn reach_record(&mut self, record: &DebugRecord) {
        match record {
            &DebugRecord::Variable { kind: RecordKind::Value, value: MdOperand::Value(value), .. } => {
                if value.is_constant() {
                    self.count_use(value);
                }
            }
            DebugRecord::Variable { value, .. } => self.reach_md_operand(value),
            DebugRecord::Assign(assign) => {
                self.reach_md_operand(&assign.value);
                self.reach_md_operand(&assign.address);
            }
            DebugRecord::Label(_) => {}
        }
        Field::visit(record, &mut |reference| {
            if let Reference::Node(node) = reference {
                self.reach_node(node);
            }
        });
    }

    #[inline]
    fn reach_attrs(&mut self, list: AttrListId) {
        if list != AttrListId::EMPTY && self.attr_list_numbers[list.index()] == 0 {
            self.reach_new_attrs(list);
        }
    }

    fn reach_new_attrs(&mut self, list: AttrListId) {
        self.attr_lists.push(list);
        self.attr_list_numbers[list.index()] = self.attr_lists.len() as u32;
        let module = self.module;
        for group @ (_, set) in module.attr_slots(list) {
            let attributes = if self.attr_groups.add(group) { module.attr_set(set).as_slice() } else { &[] };
            for attribute in attributes {
                if let &Attribute::Type(_, ty) = attribute {
                    self.reach_type(ty);
                }
            }
        }
    }

    #[inline]
    fn reach_attachments(&mut self, list: AttachmentsId) {
        if list != AttachmentsId::EMPTY && !std::mem::replace(&mut self.reached_attachments[list.index()], true) {
            for attachment in self.module.attachments(list) {
                self.kinds.add(attachment.kind);
                self.reach_node(attachment.node);
            }
        }
    }
}

//! Finding the constructs in a module that only some releases have. The tables of `spec` give their lifespans.

use std::fmt;

use hashbrown::HashSet;

use crate::inst::{GepFlags, Inst, Opcode, RmwOp, TailKind};
use crate::ir::body::Row;
use crate::ir::{
    AttrKind, AttrListId, Attribute, CallingConv, Constant, DebugRecord, FunctionRef, GlobalId, GlobalKind, GlobalRef,
    InRange, MdId, MdValue, MemoryLocation, Module, Node, RecordKind, Type, TypeId, UwTableKind, VectorLen,
};
use crate::spec::attributes::KeywordInfo;
use crate::spec::calling_conv::Convention;
use crate::spec::debug_info::{Absent, FieldType, MdKey, MdKind, NodeSpec, Ownership};
use crate::spec::dwarf::Vocabulary;
use crate::spec::history::{Feature, constant_expression};
use crate::spec::release::{Lifespan, LlvmRelease, Releases};

/// Something that a release may lack.
#[derive(Clone, Copy)]
pub(super) enum Construct {
    Feature(Feature),
    Attribute(AttrKind),
    Convention(CallingConv),
    Expression(Opcode),
    /// The intrinsic that the current global declares.
    Intrinsic,
    Node(MdKind),
    Field(MdKind, MdKey),
    MissingField(MdKind, MdKey),
    Keyword(&'static str),
}

impl fmt::Display for Construct {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Feature(feature) => formatter.write_str(feature.description()),
            Self::Attribute(kind) => write!(formatter, "the attribute `{kind}`"),
            Self::Convention(convention) => write!(formatter, "the calling convention number {}", convention.0),
            Self::Expression(opcode) => write!(formatter, "`{opcode}` as a constant expression"),
            Self::Intrinsic => formatter.write_str("the intrinsic declared"),
            Self::Node(kind) => write!(formatter, "a `{kind}`"),
            Self::Field(kind, key) => write!(formatter, "the field `{key}` of a `{kind}`"),
            Self::MissingField(kind, key) => write!(formatter, "a `{kind}` with no `{key}`"),
            Self::Keyword(keyword) => write!(formatter, "`{keyword}`"),
        }
    }
}

/// The callback for each construct, with its lifespan and the global that uses it.
pub(super) trait OnConstruct: FnMut(Construct, Lifespan, Option<GlobalId>) {}

impl<F: FnMut(Construct, Lifespan, Option<GlobalId>)> OnConstruct for F {}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// Only what could raise the oldest possible release. It runs after every parse, so it must be fast.
    Inference,
    All,
}

pub(super) struct Scan<'m, F> {
    pub module: &'m Module,
    depth: Depth,
    report: F,
    /// The global that is being scanned.
    current_global: Option<GlobalId>,
    /// The oldest release that reads all that was found.
    oldest: LlvmRelease,
    /// The long lists that were scanned already, since many nodes may share one.
    long_lists: HashSet<(MdKey, MdId)>,
}

impl<'m, F: OnConstruct> Scan<'m, F> {
    pub fn new(module: &'m Module, depth: Depth, report: F) -> Self {
        Self { module, depth, report, current_global: None, oldest: LlvmRelease::OLDEST, long_lists: HashSet::new() }
    }

    /// Scans the tables directly. The module must be freshly read, so that they have no unused entry.
    pub fn tables(&mut self) {
        let module = self.module;
        self.module_level();
        module.types.items().iter().for_each(|ty| self.ty(ty));
        for (_, constant) in module.constants.items() {
            self.feature_if(matches!(constant, Constant::Splat(_)), Feature::Splat);
            self.constant(constant);
        }
        // The interned sets also hold the attributes that `spec` gives intrinsics, so attributes are found through
        // their users.
        let mut seen = vec![false; module.attr_lists.len()];
        let mut attributes = |scan: &mut Self, list: AttrListId| {
            if !std::mem::replace(&mut seen[list.index()], true) {
                let sets = module.attr_slots(list).map(|(_, set)| module.attr_set(set));
                sets.flat_map(|set| set.as_slice()).for_each(|attribute| scan.attribute(attribute));
            }
        };
        for global in module.globals() {
            attributes(self, global.attrs);
            self.global(global, &mut attributes);
        }
        (0..module.node_capacity()).for_each(|index| self.node(module.node(MdId::new(index))));
    }

    #[inline]
    fn note(&mut self, construct: Construct, lifespan: Lifespan) {
        self.oldest = self.oldest.max(lifespan.read.oldest);
        (self.report)(construct, lifespan, self.current_global);
    }

    #[inline]
    fn since(&mut self, construct: Construct, oldest: LlvmRelease) {
        self.note(construct, Lifespan::of(Releases { oldest, ..Releases::ALL }));
    }

    #[inline]
    fn feature_if(&mut self, is_used: bool, feature: Feature) {
        if is_used {
            self.note(Construct::Feature(feature), feature.lifespan());
        }
    }

    pub(super) fn module_level(&mut self) {
        self.current_global = None;
        self.feature_if(self.module.has_assembly_targets(), Feature::AsmTarget);
    }

    pub(super) fn ty(&mut self, ty: &Type) {
        let is_scalable = |ty: TypeId| matches!(self.module.ty(ty).vector_len(), Some(VectorLen::Scalable(_)));
        let feature = match *ty {
            Type::X86Mmx => Feature::MmxType,
            Type::TargetExt(_) => Feature::TargetType,
            Type::Byte(_) => Feature::ByteType,
            Type::Array { element, .. } if is_scalable(element) => Feature::ScalableArray,
            _ => return,
        };
        self.feature_if(true, feature);
    }

    #[inline]
    pub(super) fn constant(&mut self, constant: &Constant) {
        match constant {
            Constant::PtrAuth(operands) => {
                self.feature_if(true, Feature::PtrAuth);
                self.feature_if(operands.len() > 4, Feature::DeactivationSymbol);
            }
            Constant::Expr(expr) => {
                let opcode = expr.inst.opcode();
                if let Some(releases) = constant_expression(opcode.mnemonic()) {
                    self.note(Construct::Expression(opcode), Lifespan::of(releases));
                }
                self.feature_if(matches!(expr.in_range, Some(InRange::Index(_))), Feature::InRangeIndex);
                self.feature_if(matches!(expr.in_range, Some(InRange::Bytes(..))), Feature::InRangeBytes);
                self.flags(&expr.inst);
            }
            _ => {}
        }
    }

    pub(super) fn attribute(&mut self, attribute: &Attribute) {
        let Some(kind) = attribute.kind() else { return };
        self.note(Construct::Attribute(kind), Lifespan::upgraded(KeywordInfo::of(kind).written));
        match *attribute {
            Attribute::Memory(effects) => {
                let is_named = |location| effects.get(location) != effects.get(MemoryLocation::Other);
                self.feature_if(is_named(MemoryLocation::Errno), Feature::ErrnoMemory);
                let names_target = is_named(MemoryLocation::Target0) || is_named(MemoryLocation::Target1);
                self.feature_if(names_target, Feature::TargetMemory);
            }
            Attribute::UwTable(table) => self.feature_if(table == UwTableKind::Sync, Feature::SyncUnwindTable),
            Attribute::Int(AttrKind::DeadOnReturn, _) => self.feature_if(true, Feature::DeadBytes),
            _ => {}
        }
    }

    #[inline]
    fn convention(&mut self, convention: CallingConv) {
        if convention != CallingConv::default() {
            self.since(Construct::Convention(convention), Convention::of(convention.0).since);
        }
    }

    /// Scans a global and its body, and calls `attributes` on the attribute list of each call.
    pub(super) fn global(&mut self, global: GlobalRef<'m>, attributes: &mut impl FnMut(&mut Self, AttrListId)) {
        self.current_global = Some(global.id());
        self.feature_if(!global.sanitizers.is_empty(), Feature::Sanitizers);
        self.feature_if(global.code_model.is_some(), Feature::CodeModel);
        self.feature_if(global.preferred_align.is_some(), Feature::PreferredAlign);
        let has_attachments = !self.module.attachments(global.attachments()).is_empty();
        self.feature_if(has_attachments && global.kind() == GlobalKind::IFunc, Feature::IFuncAttachment);
        self.convention(global.calling_conv);
        let Some(function) = global.as_function().map(|id| self.module.function(id)) else { return };
        if let Some(known) = global.recognized() {
            self.note(Construct::Intrinsic, known.lifespan);
        }
        self.feature_if(function.intrinsic().is_some_and(|id| id.is_debug_info()), Feature::DebugIntrinsic);
        for (slot, row) in function.body().rows() {
            match row {
                Row::Inst(inst) => {
                    self.flags(inst);
                    self.atomics(function, inst);
                    if let Some(call) = inst.call_site() {
                        self.convention(call.calling_conv);
                        attributes(self, call.attrs);
                    }
                    if let Inst::Call(call) = inst
                        && call.tail == Some(TailKind::MustTail)
                    {
                        let next = function.body().inst_at(slot).and_then(|id| function.next_inst(id));
                        let is_cast = next.is_some_and(|next| function.inst(next).opcode() == Opcode::BitCast);
                        self.feature_if(is_cast, Feature::CastAfterMustTail);
                    }
                }
                Row::Record(record) => {
                    self.feature_if(true, Feature::DebugRecord);
                    let is_new = matches!(record, DebugRecord::Variable { kind: RecordKind::DeclareValue, .. });
                    self.feature_if(is_new, Feature::DeclareValue);
                }
                Row::Operand(_) | Row::Reserved | Row::Erased => {}
            }
        }
    }

    #[inline(always)]
    fn flags(&mut self, inst: &Inst) {
        match inst {
            Inst::Trunc(cast) => self.feature_if(!cast.flags.is_empty(), Feature::TruncFlags),
            Inst::ZExt(cast) => self.feature_if(cast.nneg, Feature::NonNegativeZExt),
            Inst::FPTrunc(cast) => self.feature_if(!cast.flags.is_empty(), Feature::FloatCastFlags),
            Inst::FPExt(cast) => self.feature_if(!cast.flags.is_empty(), Feature::FloatCastFlags),
            Inst::UIToFP(cast) => {
                self.feature_if(cast.nneg, Feature::NonNegativeUIToFP);
                self.feature_if(!cast.flags.is_empty(), Feature::IntToFloatFlags);
            }
            Inst::SIToFP(cast) => self.feature_if(!cast.flags.is_empty(), Feature::IntToFloatFlags),
            Inst::PtrToAddr(_) => self.feature_if(true, Feature::PtrToAddr),
            Inst::Or(or) => self.feature_if(or.disjoint, Feature::DisjointOr),
            Inst::ICmp(test) => self.feature_if(test.samesign, Feature::SameSign),
            Inst::GetElementPtr(address) => {
                self.feature_if(!address.flags.is_empty() && address.flags != GepFlags::INBOUNDS, Feature::GepFlags);
            }
            _ => {}
        }
    }

    /// Scans the atomic operations, which later releases allow on more types.
    #[inline(always)]
    fn atomics(&mut self, function: FunctionRef<'m>, inst: &Inst) {
        let module = self.module;
        let is_vector = |ty: TypeId| module.ty(ty).vector_len().is_some();
        match inst {
            Inst::Load(load) if load.atomic.is_some() => {
                self.feature_if(is_vector(load.ty), Feature::AtomicVectorAccess)
            }
            Inst::Store(store) if store.atomic.is_some() => {
                self.feature_if(is_vector(function.type_of(store.value)), Feature::AtomicVectorAccess);
            }
            Inst::AtomicRmw(change) => {
                let ty = function.type_of(change.value);
                let lane = module.ty(module.scalar_type(ty));
                self.feature_if(change.elementwise, Feature::Elementwise);
                self.feature_if(matches!(lane, Type::Ptr(_)), Feature::PointerExchange);
                self.feature_if(is_vector(ty) && matches!(lane, Type::Float(_)), Feature::AtomicFloatVector);
                self.feature_if(is_vector(ty) && matches!(lane, Type::Int(_)), Feature::AtomicIntVector);
                rmw_feature(change.op).into_iter().for_each(|feature| self.feature_if(true, feature));
            }
            _ => {}
        }
    }

    #[inline]
    pub(super) fn node(&mut self, node: Node<'m>) {
        let spec = NodeSpec::of(node.kind());
        let retains = node.kind() == MdKind::Subprogram && node.is_distinct();
        if self.depth == Depth::All || spec.newest_field > self.oldest || retains {
            self.fields(node, spec);
        }
    }

    fn fields(&mut self, node: Node<'m>, spec: &NodeSpec) {
        let module = self.module;
        let kind = node.kind();
        let is_thorough = self.depth == Depth::All;
        self.since(Construct::Node(kind), spec.since);
        for field in node.fields() {
            let row = field.key.and_then(|key| spec.field(key)).map(|(row, _)| row);
            row.into_iter().for_each(|row| self.since(Construct::Field(kind, row.key), row.since));
            let vocabulary = match (row.map(|row| (row.key, row.ty)), field.value) {
                (Some((_, FieldType::Size)), MdValue::Node(_) | MdValue::Constant(_)) => {
                    self.feature_if(true, Feature::SizeAsMetadata);
                    continue;
                }
                (Some((key, FieldType::List(_))), MdValue::Node(list)) => {
                    self.list(key, module.node(list));
                    continue;
                }
                (Some((_, FieldType::Word(vocabulary) | FieldType::Flags(vocabulary))), _) => vocabulary,
                _ => Vocabulary::Operation,
            };
            if is_thorough
                && let MdValue::Keyword(word) = field.value
                && let Some(keyword) = vocabulary.find(&module.symbol(word))
            {
                self.note(Construct::Keyword(keyword.text), Lifespan::of(keyword.releases));
            }
        }
        for row in spec.fields.iter().filter(|_| is_thorough) {
            if let Absent::NonNullFrom(first) = row.absent
                && node.child(row.key).is_none()
            {
                let releases = Releases::between(LlvmRelease::OLDEST.number(), first - 1);
                self.note(Construct::MissingField(kind, row.key), Lifespan::of(releases));
            }
        }
    }

    /// Scans a list of debug nodes. Newer releases list function-local entities in the subprogram, and older ones in
    /// the compile unit.
    fn list(&mut self, key: MdKey, list: Node<'m>) {
        let is_of_unit = matches!(key, MdKey::Enums | MdKey::Globals | MdKey::Imports) && self.depth == Depth::All;
        if !is_of_unit && key != MdKey::RetainedNodes
            || list.fields().len() > 16 && !self.long_lists.insert((key, list.id()))
        {
            return;
        }
        let module = self.module;
        for member in list.children().map(|member| module.node(member)) {
            if is_of_unit {
                let scope = member.child(MdKey::Var).unwrap_or(member).child(MdKey::Scope);
                self.feature_if(scope.is_some_and(is_local_scope), Feature::LocalInUnit);
            } else {
                self.feature_if(member.kind() == MdKind::ImportedEntity, Feature::RetainedImport);
                self.feature_if(NodeSpec::of(member.kind()).ownership == Ownership::Shared, Feature::RetainedType);
            }
        }
    }
}

pub(super) fn is_local_scope(scope: Node<'_>) -> bool {
    NodeSpec::of(scope.kind()).ownership != Ownership::Shared
}

fn rmw_feature(op: RmwOp) -> Option<Feature> {
    use RmwOp::*;
    match op {
        Xchg | Add | Sub | And | Nand | Or | Xor | Max | Min | UMax | UMin | FAdd | FSub => None,
        FMax | FMin => Some(Feature::AtomicFloatMinMax),
        UIncWrap | UDecWrap => Some(Feature::AtomicWrap),
        USubCond | USubSat => Some(Feature::AtomicSubtract),
        FMaximum | FMinimum => Some(Feature::AtomicMaximum),
        FMaximumNum | FMinimumNum => Some(Feature::AtomicMaximumNum),
    }
}

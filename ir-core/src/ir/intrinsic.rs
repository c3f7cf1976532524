//! Which functions are intrinsics. Each declaration is looked up in the table once, when it gets its name or type.

use std::collections::BTreeSet;

use super::dialect::Dialect;
use super::intrinsic_types::Overloads;
use crate::inst::Inst;
use crate::ir::{
    Access, AttrKind, AttrListId, AttrSetId, AttrSlot, Attribute, CaptureInfo, DebugAssignment, DebugRecord,
    FunctionId, FunctionRef, GlobalId, GlobalKind, GlobalRef, InstId, MdOperand, MemoryEffects, MemoryLocation, Module,
    RecordKind, Type, TypeId,
};
use crate::spec::intrinsics::{ExtraArgument, Intrinsic, IntrinsicInfo, OldForm, Pattern, is_of_gpu, is_reserved};
use crate::spec::release::{Lifespan, LlvmRelease, Releases};

/// What the table says of a function whose name starts with `llvm.`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Recognized {
    pub id: Option<Intrinsic>,
    pub form: Form,
    /// The attributes that LLVM gives it, whatever the declaration says.
    pub attrs: Option<AttrListId>,
    /// The releases that have it under this name and with this signature.
    pub lifespan: Lifespan,
}

/// How a declaration's signature compares with that in the table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Current,
    /// The signature of the newest release, which has changed it.
    Newer,
    /// The signature of an earlier release, with one more argument.
    WithExtra(ExtraArgument),
    /// Any other signature that an earlier release had.
    Old,
    /// A signature that this target-independent intrinsic never had.
    Wrong,
    /// The name has no row, or is a target's and has another signature.
    Unknown,
}

/// The declarations of target-independent intrinsics. It may have stale entries, so a query checks each.
pub(crate) type Declarations = BTreeSet<(Intrinsic, Overloads, GlobalId)>;

impl Module {
    /// Brings what is known of a global in step with its name and type.
    #[inline]
    pub(crate) fn recognize_intrinsic(&mut self, id: GlobalId) {
        let row = &self.globals[id.index()];
        let is_intrinsic = row.kind == GlobalKind::Function && is_reserved(&self.name_or_empty(row.name));
        self.globals[id.index()].intrinsic = is_intrinsic.then(|| self.look_up_intrinsic(id));
    }

    fn look_up_intrinsic(&mut self, global: GlobalId) -> Recognized {
        let unknown = Recognized { id: None, form: Form::Unknown, attrs: None, lifespan: Lifespan::of(Releases::ALL) };
        let name = self.global(global).name();
        let ty = self.global(global).value_type();
        let Some(main) = IntrinsicInfo::of_function(&name) else { return unknown };
        let rest = main.id.and_then(|id| name.strip_prefix(id.name().as_bytes())).map(<[u8]>::len);
        let mut found = self.form_of(main, ty).map(|found| (main, found));
        if let Some(newer) = main.newer()
            && (found.is_none() || self.dialect.releases.oldest == LlvmRelease::NEWEST)
            && let Some(overloads) = self.overloads_of(&newer.signature(), ty)
        {
            let form = if found.as_ref().is_some_and(|(_, (form, ..))| *form == Form::Current) {
                Form::Current
            } else {
                Form::Newer
            };
            found = Some((newer, (form, overloads, None)));
        }
        let (info, (form, overloads, until)) = match found {
            Some(found) => found,
            None if main.id.is_none() => return unknown,
            None => return Recognized { form: Form::Wrong, ..unknown },
        };
        self.intrinsic_declarations.extend(info.id.map(|id| (id, overloads, global)));
        self.may_have_profile_counters |= info.id.is_some_and(|id| Intrinsic::PROFILE_COUNTERS.contains(&id));
        let attrs = self.intrinsic_attrs(info, form, ty);
        Recognized {
            id: info.id,
            form,
            attrs: Some(attrs),
            lifespan: lifespan(if form == Form::Newer { info } else { main }, until, rest),
        }
    }

    /// Its form, its overloaded types, and the last release that wrote an old form.
    fn form_of(&mut self, info: IntrinsicInfo, ty: TypeId) -> Option<(Form, Overloads, Option<u32>)> {
        let signature = info.signature();
        let ret = self.ty(self.ty(ty).as_function()?.ret);
        // Before LLVM 15, a struct that is returned could have a name, or be packed.
        let is_plain = !matches!(ret, Type::Identified { .. }) && ret.struct_body().is_none_or(|body| !body.packed);
        if !is_plain && matches!(signature.ret, Pattern::Struct(_)) {
            return Some((Form::Old, Overloads::new(), Some(14)));
        }
        self.overloads_of(&signature, ty).map(|overloads| (Form::Current, overloads, None)).or_else(|| {
            let mut forms = OldForm::all().iter().filter(|old| Some(old.intrinsic) == info.id);
            forms.find_map(|old| {
                let overloads = self.overloads_of(&old.signature(), ty)?;
                Some((old.extra.map_or(Form::Old, Form::WithExtra), overloads, Some(old.until)))
            })
        })
    }

    fn intrinsic_attrs(&mut self, info: IntrinsicInfo, form: Form, ty: TypeId) -> AttrListId {
        // The parameters of an old form are not those of the table.
        let slots = if matches!(form, Form::Current | Form::Newer) { usize::MAX } else { 1 };
        let sets = info.attributes().take(slots).enumerate();
        let sets: Vec<_> = sets.map(|(position, set)| self.table_attrs(ty, AttrSlot::at(position), set)).collect();
        self.intern_attr_sets(&sets)
    }

    fn intrinsic_functions(&self) -> Vec<GlobalId> {
        self.globals().filter(|global| global.recognized().is_some()).map(GlobalRef::id).collect()
    }

    /// Whether some intrinsic is declared with just the attributes that only the newest release gives it.
    pub(crate) fn has_newest_intrinsic_attrs(&mut self) -> bool {
        self.intrinsic_functions().into_iter().any(|id| {
            let global = self.global(id);
            let (own, ty) = (global.attrs, global.value_type());
            let is_other = own != AttrListId::EMPTY
                && global.recognized().is_some_and(|known| known.form == Form::Current && known.attrs != Some(own));
            let newer = is_other.then(|| IntrinsicInfo::of_function(&global.name())?.newer()).flatten();
            newer.is_some_and(|newer| {
                newer.since < LlvmRelease::NEWEST && self.intrinsic_attrs(newer, Form::Current, ty) == own
            })
        })
    }

    /// Sets the releases, and gives the intrinsics the attributes that those releases give them.
    pub(crate) fn set_dialect(&mut self, dialect: Dialect) {
        let old = std::mem::replace(&mut self.dialect, dialect);
        if (old.releases.oldest == LlvmRelease::NEWEST) != (dialect.releases.oldest == LlvmRelease::NEWEST) {
            self.intrinsic_functions().into_iter().for_each(|id| self.recognize_intrinsic(id));
        }
    }

    fn table_attrs(
        &mut self,
        ty: TypeId,
        slot: AttrSlot,
        set: impl Iterator<Item = (&'static str, Vec<i64>)>,
    ) -> AttrSetId {
        let attribute = |(keyword, numbers): (&str, Vec<i64>)| {
            let kind = AttrKind::from_keyword(keyword).expect("the table has only known attributes");
            Some(match (kind, &numbers[..]) {
                (AttrKind::Memory, accesses) => {
                    let with = |all: MemoryEffects, (&location, &access): (&MemoryLocation, &i64)| {
                        all.with(location, Access::ALL[access as usize])
                    };
                    Attribute::Memory(MemoryLocation::ALL.iter().zip(accesses).fold(MemoryEffects::NONE, with))
                }
                (AttrKind::Captures, [0]) => Attribute::Captures(CaptureInfo::default()),
                (AttrKind::Range, &[lower, upper]) => {
                    let signature = self.ty(ty).as_function()?;
                    let ty =
                        if let AttrSlot::Param(index) = slot { *signature.params.get(index)? } else { signature.ret };
                    let lane = Some(self.scalar_type(ty)).filter(|&lane| matches!(self.ty(lane), Type::Int(_)))?;
                    Attribute::Range(self.const_int(lane, lower), self.const_int(lane, upper))
                }
                (AttrKind::Align | AttrKind::Dereferenceable, &[bytes]) => Attribute::Int(kind, bytes as u64),
                (_, []) => Attribute::Flag(kind),
                _ => unreachable!("no intrinsic has such a `{kind}`"),
            })
        };
        let attributes: Vec<_> = set.filter_map(attribute).collect();
        self.intern_attr_set(&attributes)
    }

    /// The declarations of an intrinsic, for any types and under any spelling of its name.
    pub fn intrinsic_declarations(&self, intrinsic: Intrinsic) -> impl Iterator<Item = FunctionId> + '_ {
        self.declarations_from(intrinsic, &[]).map(|(_, function)| function)
    }

    /// The declarations whose overloaded types sort no earlier than these.
    pub(crate) fn declarations_from<'m>(
        &'m self,
        intrinsic: Intrinsic,
        overloads: &[TypeId],
    ) -> impl Iterator<Item = (&'m [TypeId], FunctionId)> + use<'m> {
        let entries = self.intrinsic_declarations.range((intrinsic, overloads.into(), GlobalId::new(0))..);
        entries.take_while(move |entry| entry.0 == intrinsic).filter_map(move |(_, overloads, global)| {
            let row = &self.globals[global.index()];
            (row.placed && row.intrinsic?.id == Some(intrinsic)).then_some((&**overloads, FunctionId(*global)))
        })
    }
}

/// `until` is the last release that wrote an old form. `suffix` is the length of the mangled types at the end of the
/// name, or `None` if the name is an old one.
fn lifespan(info: IntrinsicInfo, until: Option<u32>, suffix: Option<usize>) -> Lifespan {
    let written_until = |last: u32| {
        Lifespan::upgraded(Releases::between(LlvmRelease::OLDEST.number(), last.max(LlvmRelease::OLDEST.number())))
    };
    let (Some(id), Some(suffix)) = (info.id, suffix) else {
        return Lifespan::of(if info.id.is_some() { Releases::ALL } else { Releases::since(info.since.number()) });
    };
    match (until, id.last_plain_release()) {
        (Some(last), _) => written_until(last),
        (None, Some(last)) if suffix == 0 => written_until(last),
        (None, plain) => {
            let old_forms = OldForm::all().iter().filter(|old| old.intrinsic == id).map(|old| old.until);
            Lifespan::of(Releases::since(
                old_forms.chain(plain).map(|last| last + 1).fold(info.since.number(), u32::max),
            ))
        }
    }
}

impl GlobalRef<'_> {
    /// Its attributes as LLVM reads them: for a known intrinsic the table's, and else its own.
    #[inline]
    pub(crate) fn effective_attrs(self) -> AttrListId {
        self.recognized().and_then(|known| known.attrs).unwrap_or(self.attrs)
    }

    /// Whether it is an unknown intrinsic that LLVM may find convergent, though its declaration does not say so.
    #[inline]
    pub(crate) fn may_hide_convergence(self) -> bool {
        self.recognized().is_some_and(|known| known.form == Form::Unknown)
            && (self.attrs == AttrListId::EMPTY || is_of_gpu(&self.name()))
    }
}

impl FunctionRef<'_> {
    /// Whether its name starts with `llvm.`.
    #[inline]
    pub fn is_intrinsic(self) -> bool {
        self.global().recognized().is_some()
    }

    /// Which target-independent intrinsic it is, in today's form or that of an earlier release.
    #[inline]
    #[doc(alias = "getIntrinsicID")]
    pub fn intrinsic(self) -> Option<Intrinsic> {
        self.global().recognized()?.id
    }

    /// The debug record that a call of an `llvm.dbg` intrinsic stands for, if its arguments are well formed.
    pub fn as_debug_record(self, call: InstId) -> Option<DebugRecord> {
        let operand = |position| self.metadata_arg(call, position).cloned();
        let node = |position| if let MdOperand::Node(node) = operand(position)? { Some(node) } else { None };
        let kind = match self.inst(call).intrinsic(self.module).filter(|intrinsic| intrinsic.is_debug_info())? {
            Intrinsic::DbgLabel => return Some(DebugRecord::Label(node(0)?)),
            Intrinsic::DbgAssign => {
                let value = (operand(0)?, node(2)?);
                let address = (operand(4)?, node(5)?);
                return Some(DebugRecord::Assign(Box::new(DebugAssignment::new(node(1)?, node(3)?, value, address))));
            }
            Intrinsic::DbgDeclare => RecordKind::Declare,
            _ => RecordKind::Value,
        };
        Some(DebugRecord::variable(kind, operand(0)?, node(1)?, node(2)?))
    }

    /// Whether its body calls an intrinsic.
    pub fn uses_intrinsic(self, intrinsic: Intrinsic) -> bool {
        self.module.intrinsic_declarations(intrinsic).any(|declaration| self.is_used(declaration))
    }
}

impl Inst {
    /// Whether it calls `llvm.dbg.value` or one of its kin, which LLVM 18 and before had for debug records.
    #[inline]
    #[doc(alias = "isDebugOrPseudoInst")]
    pub fn is_debug_call(&self, module: &Module) -> bool {
        self.intrinsic(module).is_some_and(Intrinsic::is_debug_info)
    }

    #[inline]
    fn recognized_callee(&self, module: &Module) -> Option<Recognized> {
        module.global(self.call_site()?.callee.as_global()?).recognized()
    }

    /// Whether it calls a function whose name starts with `llvm.`.
    #[inline]
    #[doc(alias = "IntrinsicInst")]
    pub fn is_intrinsic_call(&self, module: &Module) -> bool {
        self.recognized_callee(module).is_some()
    }

    /// The target-independent intrinsic that it calls.
    #[inline]
    #[doc(alias = "getIntrinsicID")]
    pub fn intrinsic(&self, module: &Module) -> Option<Intrinsic> {
        self.recognized_callee(module)?.id
    }
}

//! Which functions are intrinsics. Each declaration is held against the table once, when it gets its name or type.

use std::collections::BTreeSet;

use super::intrinsic_types::Overloads;
use crate::spec::intrinsics::{ExtraArgument, Intrinsic, IntrinsicInfo, OldForm, Pattern, is_of_gpu, is_reserved};
use crate::{
    Access, AttrKind, AttrListId, AttrSetId, AttrSlot, Attribute, CaptureInfo, FunctionId, FunctionRef, GlobalId,
    GlobalKind, GlobalRef, Inst, MemoryEffects, MemoryLocation, Module, Type, TypeId,
};

/// What the table says of a function whose name starts with `llvm.`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Recognized {
    pub id: Option<Intrinsic>,
    pub form: Form,
    /// Those that LLVM gives it, whatever the declaration says.
    pub attrs: Option<AttrListId>,
}

/// How a declaration stands to the signature in the table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Current,
    /// That of an earlier release, with one argument more.
    WithExtra(ExtraArgument),
    /// Any other that an earlier release had.
    Old,
    /// A target-independent intrinsic never had it.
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
        let unknown = Recognized { id: None, form: Form::Unknown, attrs: None };
        let (name, ty) = (self.global(global).name(), self.global(global).value_type());
        let Some(info) = IntrinsicInfo::of_function(&name) else { return unknown };
        let (form, overloads) = match self.form_of(info, ty) {
            Some(found) => found,
            None if info.id.is_none() => return unknown,
            None => return Recognized { form: Form::Wrong, ..unknown },
        };
        self.intrinsic_declarations.extend(info.id.map(|id| (id, overloads, global)));
        // The parameters of an old form are not those of the table.
        let slots = if form == Form::Current { usize::MAX } else { 1 };
        let sets = info.attributes().take(slots).enumerate();
        let sets: Vec<_> = sets.map(|(position, set)| self.table_attrs(ty, AttrSlot::at(position), set)).collect();
        Recognized { id: info.id, form, attrs: Some(self.intern_attr_sets(&sets)) }
    }

    fn form_of(&mut self, info: IntrinsicInfo, ty: TypeId) -> Option<(Form, Overloads)> {
        let (signature, ret) = (info.signature(), self.ty(self.ty(ty).as_function()?.ret));
        // Before LLVM 15, a struct that is returned could have a name, or be packed.
        let is_plain = !matches!(ret, Type::Identified { .. }) && ret.struct_body().is_none_or(|body| !body.packed);
        if !is_plain && matches!(signature.ret, Pattern::Struct(_)) {
            return Some((Form::Old, Overloads::new()));
        }
        self.overloads_of(&signature, ty).map(|overloads| (Form::Current, overloads)).or_else(|| {
            let mut forms = OldForm::all().iter().filter(|old| Some(old.intrinsic) == info.id);
            forms.find_map(|old| {
                Some((old.extra.map_or(Form::Old, Form::WithExtra), self.overloads_of(&old.signature(), ty)?))
            })
        })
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

    /// Those whose overloaded types sort no earlier than these.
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

    /// Whether its body calls an intrinsic.
    pub fn uses_intrinsic(self, intrinsic: Intrinsic) -> bool {
        self.module.intrinsic_declarations(intrinsic).any(|declaration| self.is_used(declaration))
    }
}

impl Inst {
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

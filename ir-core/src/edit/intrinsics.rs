//! Declaring and calling intrinsics.

use super::Builder;
use crate::inst::Call;
use crate::ir::intrinsic::Form;
use crate::ir::{AttrKind, AttrSlot, FunctionId, InstId, Module, TypeId, Value};
use crate::spec::intrinsics::{Intrinsic, IntrinsicInfo, OldForm};
use crate::spec::release::LlvmRelease;
use crate::storage::list::List;
use crate::traits::IntoField;

/// Why an intrinsic cannot be declared.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IntrinsicError {
    /// There is no intrinsic of this name.
    #[error("there is no intrinsic `{0}`; give its name without types")]
    Unknown(String),
    /// The types are too many or too few, or one does not suit the intrinsic of this name.
    #[error("these are not the overloaded types of `{0}`: give those that its full name lists, in that order")]
    Overloads(String),
    /// The module has something else under this name.
    #[error("the module has `@{0}` with another signature")]
    NameTaken(String),
    /// The intrinsic of this name came with this release, and the module is only for earlier ones.
    #[error("`{0}` needs {1} or later, and the module is for an earlier release")]
    TooNew(String, LlvmRelease),
}

impl Module {
    /// The declaration of an intrinsic, which is added if the module has none.
    ///
    /// `intrinsic` is an [`Intrinsic`], or a name with no types such as `"llvm.x86.sse2.pause"`. `overloads` are the types
    /// that its full name lists. The declaration is one that each of the module's releases reads, so it may have an argument more;
    /// [`intrinsic_call`](Self::intrinsic_call) allows for that.
    ///
    /// # Errors
    /// If there is no such intrinsic, the types do not suit it, or its name is taken.
    /// Also if none of the module's [releases](Self::llvm_releases) has it.
    #[doc(alias = "getOrInsertDeclaration", alias = "LLVMGetIntrinsicDeclaration")]
    pub fn declare_intrinsic(
        &mut self,
        intrinsic: impl AsRef<str>,
        overloads: &[TypeId],
    ) -> Result<FunctionId, IntrinsicError> {
        let base = intrinsic.as_ref();
        let form = |function: FunctionId| self.global(function).recognized().map(|known| known.form);
        let declared = Intrinsic::from_name(base).and_then(|intrinsic| {
            let mut same = self.declarations_from(intrinsic, overloads).take_while(|(types, _)| *types == overloads);
            same.find(|&(_, function)| form(function) != Some(Form::Old))
        });
        match declared {
            Some((_, function)) => Ok(function),
            None => self.add_intrinsic(base, overloads),
        }
    }

    /// The overload of a declared intrinsic that has a function type, if there is one.
    pub fn redeclare_intrinsic(&mut self, declared: FunctionId, ty: TypeId) -> Option<FunctionId> {
        let name = self.global(declared).name().to_string();
        let mut stems = std::iter::successors(Some(&name[..]), |stem| Some(stem.rsplit_once('.')?.0));
        let (base, info) = stems.find_map(|stem| Some((stem, IntrinsicInfo::named(stem.as_bytes())?)))?;
        let old_forms = OldForm::all().iter().filter(|old| Some(old.intrinsic) == info.id).map(OldForm::signature);
        let mut signatures =
            [Some(info), info.newer()].into_iter().flatten().map(|row| row.signature()).chain(old_forms);
        let overloads = signatures.find_map(|signature| self.overloads_of(&signature, ty))?;
        let function = self.add_intrinsic(base, &overloads).ok()?;
        (self.global(function).value_type() == ty).then_some(function)
    }

    fn add_intrinsic(&mut self, base: &str, overloads: &[TypeId]) -> Result<FunctionId, IntrinsicError> {
        let info = IntrinsicInfo::named(base.as_bytes()).ok_or_else(|| IntrinsicError::Unknown(base.into()))?;
        // The two lifetime markers, and all their overloads, must be of one release.
        let relatives = match info.id {
            Some(id) if id.is_lifetime_marker() => vec![Intrinsic::LifetimeStart, Intrinsic::LifetimeEnd],
            id => id.into_iter().collect(),
        };
        let declared = relatives.into_iter().flat_map(|relative| self.intrinsic_declarations(relative)).find_map(
            |other| match self.global(other).recognized()?.form {
                Form::WithExtra(_) => Some(true),
                Form::Current => Some(false),
                Form::Newer | Form::Old | Form::Wrong | Form::Unknown => None,
            },
        );
        let oldest = self.dialect.releases.oldest.number();
        let newest = self.dialect.releases.newest;
        let old = OldForm::all().iter().find(|old| Some(old.intrinsic) == info.id && old.extra.is_some());
        let old = old.filter(|old| declared.unwrap_or(oldest <= old.until));
        let main = (old.map_or_else(|| info.signature(), OldForm::signature), info.since);
        let mut forms = std::iter::once(main).chain(info.newer().map(|newer| (newer.signature(), newer.since)));
        let found = forms.find_map(|(signature, since)| Some((self.intrinsic_type(&signature, overloads)?, since)));
        let (ty, since) = found.ok_or_else(|| IntrinsicError::Overloads(base.into()))?;
        if since > newest {
            return Err(IntrinsicError::TooNew(base.into(), since));
        }

        // Later releases add the types to a plain name as they read it.
        let is_plain = info.id.and_then(Intrinsic::last_plain_release).is_some_and(|last| oldest <= last)
            && overloads.iter().all(|&overload| overload == TypeId::PTR);
        let mut name = base.as_bytes().to_vec();
        for &overload in overloads.iter().filter(|_| !is_plain) {
            name.push(b'.');
            self.mangle(overload, &mut name);
        }
        match self.find_function(&name) {
            Some(same) if self.global(same).value_type() == ty => return Ok(same),
            // Any name will do, since LLVM mangles the name of an overloaded intrinsic anew when it reads it.
            _ if !overloads.is_empty() => name = self.unused_name(name),
            _ => {}
        }
        let function = self.add_function(name, ty).map_err(|_| IntrinsicError::NameTaken(base.into()))?;
        // Every release reads this attribute, and adds the rest.
        if self.attrs(self.global(function).effective_attrs(), AttrSlot::Function).has(AttrKind::NoUnwind) {
            self.global_mut(function).attrs =
                self.with_attr(Default::default(), AttrSlot::Function, AttrKind::NoUnwind);
        }
        Ok(function)
    }

    /// A call of an intrinsic, which is [declared](Self::declare_intrinsic) if need be. `args` are those that
    /// LLVM 22 takes: where the module has an older declaration, the argument that it still needs is added.
    ///
    /// # Errors
    /// As for [`declare_intrinsic`](Self::declare_intrinsic).
    pub fn intrinsic_call(
        &mut self,
        intrinsic: impl AsRef<str>,
        overloads: &[TypeId],
        args: impl IntoField<List<Value>>,
    ) -> Result<Call, IntrinsicError> {
        let function = self.declare_intrinsic(intrinsic, overloads)?;
        let mut args = args.into_field(self);
        if let Some(Form::WithExtra(extra)) = self.global(function).recognized().map(|known| known.form) {
            let position = usize::from(extra.position);
            let ty = self.function(function).signature().params[position];
            args.insert(position.min(args.len()), self.const_int(ty, extra.value));
        }
        let callee = self.global(function);
        Ok(Call::new(callee.value_type(), function.into(), args).with_calling_conv(callee.calling_conv))
    }
}

impl Builder<'_> {
    /// Inserts an [`intrinsic_call`](Module::intrinsic_call).
    ///
    /// # Panics
    /// If the intrinsic cannot be declared, or the arguments do not fit it.
    ///
    /// ```
    /// use ir_core::{Intrinsic, prelude::*};
    ///
    /// let mut module = Module::parse("define void @f(i32 %x) { ret void }")?;
    /// let mut function = module.edit(module.find_function("f").unwrap());
    /// let x = function.params()[0];
    /// let mut builder = function.at(Position::Start(function.entry()));
    ///
    /// builder.call_intrinsic(Intrinsic::Smax, &[TypeId::I32], (x, 0));
    /// builder.call_intrinsic("llvm.x86.sse2.pause", &[], ());
    /// assert!(module.to_string().contains("call i32 @llvm.smax.i32(i32 %x, i32 0)"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    #[doc(alias = "CreateIntrinsic")]
    pub fn call_intrinsic(
        &mut self,
        intrinsic: impl AsRef<str>,
        overloads: &[TypeId],
        args: impl IntoField<List<Value>>,
    ) -> InstId {
        match self.module_mut().intrinsic_call(intrinsic, overloads, args) {
            Ok(call) => self.insert(call),
            Err(error) => panic_in!(self, "{error}"),
        }
    }
}

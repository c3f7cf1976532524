//! The processor and the features that a function is compiled for.

use std::borrow::Cow;

use crate::ir::{AttrSlot, Attribute, FunctionRef, Name};
use crate::spec::attributes::{Inline, StringAttr};
use crate::spec::targets::{BackEnd, Family, Features, Triple};

/// The triple and the attributes that decide a function's features. Equal subtargets have the same features.
///
/// ```
/// use ir_core::{Module, analysis::Subtarget};
///
/// let module = Module::parse(r#"target triple = "x86_64-linux-gnu"  declare void @f() "target-cpu"="nehalem""#)?;
/// let plain = Subtarget::of(module.functions().next().unwrap());
/// let wide = plain.with_features(["+avx2"]);
///
/// assert!(plain.has_feature("sse4.2") && !plain.has_feature("avx") && wide.has_feature("avx"));
/// assert!(wide.passes_floats_like(&plain) && !wide.passes_vectors_like(&plain));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[doc(alias = "MCSubtargetInfo")]
pub struct Subtarget<'m> {
    triple: &'m [u8],
    cpu: &'m str,
    tune: &'m str,
    /// The value of `"target-features"`.
    listed: Cow<'m, str>,
    /// The entries that other attributes stand for, such as `+soft-float` for `"use-soft-float"`.
    implicit: Vec<&'static str>,
}

impl<'m> Subtarget<'m> {
    /// Reads a function's attributes. Features are only worked out when they are asked for.
    pub fn of(function: FunctionRef<'m>) -> Self {
        let module = function.module();
        let mut subtarget = Self { triple: &module.target_triple, ..Self::default() };
        for attribute in function.attrs(AttrSlot::Function).known() {
            let &Attribute::String(key, value) = attribute else { continue };
            let Some(key) = StringAttr::from_keyword(module.symbol(key)) else { continue };
            let value = || str::from_utf8(module.symbol(value).as_bytes()).unwrap_or("+?");
            match (key, key.info().rules.inline) {
                (StringAttr::TargetCpu, _) => subtarget.cpu = value(),
                (StringAttr::TuneCpu, _) => subtarget.tune = value(),
                (StringAttr::TargetFeatures, _) => subtarget.listed = value().into(),
                (_, Inline::Feature(entries)) if value() != "false" => subtarget.implicit.extend(entries.split(',')),
                _ => {}
            }
        }
        subtarget
    }

    /// The subtarget with these entries, such as `+avx2`, appended to `"target-features"`.
    #[must_use]
    pub fn with_features(&self, entries: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut extended = self.clone();
        for entry in entries {
            extended.listed.to_mut().extend([",", entry.as_ref()]);
        }
        extended
    }

    /// The `"target-cpu"`; empty if there is none.
    pub fn cpu(&self) -> &'m str {
        self.cpu
    }

    /// The entries of `"target-features"` with their signs, and then those that other attributes stand for.
    pub fn entries(&self) -> impl Iterator<Item = &str> + Clone {
        self.listed.split(',').chain(self.implicit.iter().copied())
    }

    /// Whether the last of the [entries](Self::entries) that names a feature turns it on; `None` if none names it.
    pub fn last_setting(&self, name: &str) -> Option<bool> {
        let last = self.entries().filter(|entry| entry.get(1..) == Some(name)).last()?;
        Some(last.starts_with('+'))
    }

    /// Every feature that is on: the listed ones, and those that they, the processor or the triple imply.
    /// `back_end` is that of the module's triple.
    pub fn features(&self, back_end: BackEnd) -> Features<'_> {
        let implicit = self.implicit.iter().copied().filter(|entry| back_end.has_feature(&entry[1..]));
        back_end.features(self.cpu, self.tune, self.listed.split(',').chain(implicit))
    }

    /// Whether a feature is among the [features](Self::features). With no known back end, only the entries count.
    pub fn has_feature(&self, name: &str) -> bool {
        match self.back_end() {
            Some(back_end) => self.features(back_end).contains(name),
            None => self.last_setting(name) == Some(true),
        }
    }

    /// Whether two subtargets of one triple pass scalar floats in the same registers.
    pub fn passes_floats_like(&self, other: &Self) -> bool {
        self.is_spelled_like(other)
            || match self.back_end() {
                Some(back_end) => self.agrees_on(other, back_end, Some(back_end.family().float_features())),
                None => self.implicit == other.implicit,
            }
    }

    /// Whether two subtargets of one triple are known to pass both floats and vectors in the same registers.
    pub fn passes_vectors_like(&self, other: &Self) -> bool {
        let agrees = |back_end: BackEnd| self.agrees_on(other, back_end, back_end.family().register_features());
        self.is_spelled_like(other) || self.back_end().is_some_and(agrees)
    }

    /// Whether a `float` or a `double` that is loaded, passed and stored keeps its bits. The x87 and the 68881
    /// convert what they load, which changes a signalling NaN.
    pub fn keeps_float_bits(&self) -> bool {
        match Triple::new(self.triple).family() {
            Family::X86 => self.has_feature("sse2"),
            Family::M68k => false,
            Family::Arm
            | Family::AArch64
            | Family::AmdGpu
            | Family::Nvptx
            | Family::Spirv
            | Family::Bpf
            | Family::Other => true,
        }
    }

    fn back_end(&self) -> Option<BackEnd> {
        Triple::new(self.triple).back_end()
    }

    /// Whether both name the same processor and features, however they are tuned.
    fn is_spelled_like(&self, other: &Self) -> bool {
        self.cpu == other.cpu && self.listed == other.listed && self.implicit == other.implicit
    }

    /// Whether each of these features is on in both or off in both. `None` stands for all features.
    fn agrees_on(&self, other: &Self, back_end: BackEnd, names: Option<&[&str]>) -> bool {
        let [own, other] = [self, other].map(|subtarget| subtarget.features(back_end));
        match names {
            Some(names) => names.iter().all(|name| own.contains(name) == other.contains(name)),
            None => own == other,
        }
    }
}

impl<'m> FunctionRef<'m> {
    /// Its `"target-cpu"`.
    pub fn target_cpu(self) -> Option<Name<'m>> {
        self.attrs(AttrSlot::Function).string(StringAttr::TargetCpu)
    }

    /// Its `"target-features"`, such as `+avx2,-fma`.
    pub fn target_features(self) -> Option<Name<'m>> {
        self.attrs(AttrSlot::Function).string(StringAttr::TargetFeatures)
    }

    /// Whether it may use a feature, such as `avx2`: see [`Subtarget::has_feature`].
    #[doc(alias = "hasFeature")]
    pub fn has_target_feature(self, name: &str) -> bool {
        Subtarget::of(self).has_feature(name)
    }
}

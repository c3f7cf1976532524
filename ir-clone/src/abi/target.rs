//! What a function is compiled for: its processor and its features.

use ir_core::__private::ModuleShortCuts;
use ir_core::spec::attributes::{Inline, StringAttr};
use ir_core::spec::targets::{BackEnd, Family, Features, Triple};
use ir_core::{AttrSet, Attribute, Module, Type};

pub(crate) fn triple(module: &Module) -> Triple<'_> {
    Triple::new(&module.target_triple)
}

/// The width of a scalar, where no data layout is at hand to give that of a pointer.
pub(crate) fn lane_bits(lane: &Type) -> u64 {
    match lane {
        Type::Int(bits) => (*bits).into(),
        Type::Float(kind) => kind.bits().into(),
        _ => 64,
    }
}

/// The attributes of a function that pick its subtarget. Equal ones pick the same, on any target.
#[derive(PartialEq)]
pub(crate) struct Subtarget<'m> {
    pub cpu: &'m str,
    tune: &'m str,
    features: &'m str,
    /// From attributes that stand for features.
    implicit: Vec<&'static str>,
}

impl<'m> Subtarget<'m> {
    pub fn of(module: &'m Module, attrs: AttrSet<'m>) -> Self {
        let mut subtarget = Self { cpu: "", tune: "", features: "", implicit: Vec::new() };
        for attribute in module.known_attrs(attrs) {
            let &Attribute::String(key, value) = attribute else { continue };
            let Some(key) = StringAttr::from_keyword(module.symbol(key)) else { continue };
            let value = || str::from_utf8(module.symbol(value).as_bytes()).unwrap_or("+?");
            match (key, key.info().rules.inline) {
                (StringAttr::TargetCpu, _) => subtarget.cpu = value(),
                (StringAttr::TuneCpu, _) => subtarget.tune = value(),
                (StringAttr::TargetFeatures, _) => subtarget.features = value(),
                (_, Inline::Feature(entries)) if value() != "false" => subtarget.implicit.extend(entries.split(',')),
                _ => {}
            }
        }
        subtarget
    }

    /// The entries of `"target-features"`, each with its sign, and those that other attributes stand for.
    pub fn entries(&self) -> impl Iterator<Item = &'m str> + Clone {
        self.features.split(',').chain(self.implicit.clone())
    }

    pub fn features(&self, back_end: BackEnd) -> Features<'m> {
        let implicit = self.implicit.iter().copied().filter(|entry| back_end.has_feature(&entry[1..]));
        back_end.features(self.cpu, self.tune, self.features.split(',').chain(implicit))
    }

    /// Whether it names the same processor and features, however it is tuned.
    fn is_spelled_like(&self, other: &Self) -> bool {
        (self.cpu, self.features, &self.implicit) == (other.cpu, other.features, &other.implicit)
    }

    /// Whether the two pass floats and vectors in the same registers.
    pub fn has_registers_of(&self, other: &Self, module: &Module) -> bool {
        self.is_spelled_like(other)
            || triple(module)
                .back_end()
                .is_some_and(|back_end| self.agrees_on(other, back_end, back_end.family().register_features()))
    }

    /// Whether the two pass scalar floats in the same registers.
    pub fn has_float_registers_of(&self, other: &Self, module: &Module) -> bool {
        let agrees = |back_end: BackEnd| self.agrees_on(other, back_end, Some(back_end.family().float_features()));
        self.is_spelled_like(other) || triple(module).back_end().map_or(self.implicit == other.implicit, agrees)
    }

    /// Whether scalar floats, and whether vectors, still travel in the same registers once these entries are added.
    pub fn keeps_registers_with(&self, added: &[String], back_end: BackEnd) -> [bool; 2] {
        let features =
            std::iter::once(self.features).chain(added.iter().map(String::as_str)).collect::<Vec<_>>().join(",");
        let (wider, family) =
            (Subtarget { features: &features, implicit: self.implicit.clone(), ..*self }, back_end.family());
        [Some(family.float_features()), family.register_features()].map(|names| wider.agrees_on(self, back_end, names))
    }

    /// `None` stands for all features.
    fn agrees_on(&self, other: &Self, back_end: BackEnd, names: Option<&[&str]>) -> bool {
        let [own, other] = [self, other].map(|subtarget| subtarget.features(back_end));
        names.map_or_else(|| own == other, |names| names.iter().all(|name| own.contains(name) == other.contains(name)))
    }

    /// Whether a `float` or a `double` that is loaded, passed and stored keeps its bits. The x87 and the 68881
    /// convert what they load, which changes a signalling NaN.
    pub fn keeps_float_bits(&self, module: &Module) -> bool {
        triple(module).back_end().is_none_or(|back_end| match back_end.family() {
            Family::X86 => self.features(back_end).contains("sse2"),
            Family::M68k => false,
            Family::Arm
            | Family::AArch64
            | Family::AmdGpu
            | Family::Nvptx
            | Family::Spirv
            | Family::Bpf
            | Family::Other => true,
        })
    }
}

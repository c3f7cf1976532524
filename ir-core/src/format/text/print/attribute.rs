//! Attributes and their groups.

use super::Printer;
use super::cache::TextKind;
use super::chunks::Gap;
use crate::ir::{
    Access, AllocKind, AttrKind, AttrListId, AttrSetId, Attribute, CaptureComponents, CaptureInfo, Constant,
    DenormalFpEnv, DenormalMode, FpClasses, MemoryEffects, MemoryLocation, Symbol, UwTableKind,
};
use crate::spec::history::Feature;
use crate::storage::column::Column;

/// The attribute sets that have a `#N` slot, in slot order.
#[derive(Default)]
pub(super) struct Groups {
    numbers: Column<u32>,
    sets: Vec<AttrSetId>,
}

impl Groups {
    pub fn number(&mut self, set: AttrSetId) -> u32 {
        self.numbers.get(set.index()).unwrap_or_else(|| {
            self.numbers.set(set.index(), Some(self.sets.len() as u32));
            self.sets.push(set);
            self.sets.len() as u32 - 1
        })
    }
}

/// The sets of one attribute list.
#[derive(Clone, Copy)]
pub(super) struct AttrSets<'m>(&'m [AttrSetId]);

impl AttrSets<'_> {
    #[inline]
    pub fn get(self, slot: crate::ir::AttrSlot) -> AttrSetId {
        self.0.get(slot.position()).copied().unwrap_or(AttrSetId::EMPTY)
    }
}

/// The keywords for `bits`. A keyword that stands for several bits hides the keywords of the single bits.
pub(super) fn keywords_of<'k>(
    keywords: &'k [(&'static str, u32)],
    mut bits: u32,
) -> impl Iterator<Item = &'static str> + 'k {
    keywords.iter().filter_map(move |&(keyword, flag)| {
        let is_set = flag != 0 && bits & flag == flag;
        bits ^= if is_set { flag } else { 0 };
        is_set.then_some(keyword)
    })
}

impl<'m> Printer<'m> {
    #[inline]
    pub(super) fn attr_sets(&self, list: AttrListId) -> AttrSets<'m> {
        let lists = &self.module.attr_lists;
        AttrSets(if list.index() < lists.len() { lists.get(list.index()) } else { &[] })
    }

    /// Writes each attribute, after a space.
    #[inline(always)]
    pub(super) fn attr_set(&mut self, set: AttrSetId) {
        if set != AttrSetId::EMPTY {
            self.cached(TextKind::AttrSet, set.index(), move |printer| match printer.stable {
                Some(_) => printer.stable_attr_set(set),
                None => printer.attributes(set),
            });
        }
    }

    pub(super) fn attributes(&mut self, set: AttrSetId) {
        for attribute in self.module.attr_set(set).as_slice() {
            self.put(" ");
            self.attribute(attribute);
        }
    }

    /// Writes the attributes of a function, a call or a variable.
    #[inline]
    pub(super) fn attr_group(&mut self, set: AttrSetId) {
        match &mut self.groups {
            Some(groups) if set != AttrSetId::EMPTY => {
                let number = groups.number(set);
                self.put(" #");
                self.number(number);
            }
            None if set != AttrSetId::EMPTY && self.gaps.is_some() => self.leave_gap(Gap::Group(set)),
            _ => self.attr_set(set),
        }
    }

    pub(super) fn group_definitions(&mut self) {
        for (number, set) in self.groups.take().unwrap_or_default().sets.into_iter().enumerate() {
            if number == 0 {
                self.paragraph();
            }
            self.put("attributes #");
            self.number(number);
            self.put(" = {");
            for attribute in self.module.attr_set(set).as_slice() {
                self.put(" ");
                match attribute {
                    Attribute::Int(kind @ (AttrKind::Align | AttrKind::StackAlignment), bytes) => {
                        self.display(format_args!("{kind}={bytes}"));
                    }
                    _ => self.attribute(attribute),
                }
            }
            self.put(" }\n");
        }
    }

    fn attribute(&mut self, attribute: &Attribute) {
        self.put(attribute.kind().map_or("", AttrKind::keyword));
        match attribute {
            Attribute::Flag(_) | Attribute::UwTable(UwTableKind::Async) => {}
            Attribute::Int(AttrKind::Align, bytes) => {
                self.put(" ");
                self.number(*bytes);
            }
            Attribute::String(key, value) => {
                self.string_symbol(*key);
                if *value != Symbol::EMPTY {
                    self.put("=");
                    self.string_symbol(*value);
                }
            }
            Attribute::Int(_, number) => self.in_parentheses(|printer| printer.number(*number)),
            Attribute::Type(_, ty) => self.in_parentheses(|printer| printer.ty(*ty)),
            Attribute::UwTable(kind) => self.in_parentheses(|printer| printer.put(kind.keyword())),
            Attribute::AllocKind(kind) => {
                let words: Vec<_> = keywords_of(AllocKind::KEYWORDS, kind.bits().into()).collect();
                self.display(format_args!("(\"{}\")", words.join(",")));
            }
            Attribute::NoFpClass(classes) => {
                let words: Vec<_> = keywords_of(FpClasses::KEYWORDS, classes.bits().into()).collect();
                self.display(format_args!("({})", words.join(" ")));
            }
            Attribute::AllocSize(size, None) => self.display(format_args!("({size})")),
            Attribute::AllocSize(first, Some(second)) | Attribute::VScaleRange(first, second) => {
                self.display(format_args!("({first},{second})"));
            }
            Attribute::Captures(info) => self.in_parentheses(|printer| printer.captures(*info)),
            Attribute::Memory(effects) => self.in_parentheses(|printer| printer.memory_effects(*effects)),
            Attribute::DenormalFpEnv(modes) => self.in_parentheses(|printer| printer.denormal_modes(*modes)),
            Attribute::Initializes(ranges) => self.in_parentheses(|printer| {
                printer
                    .list(ranges, |printer, range| printer.display(format_args!("({}, {})", range.start, range.end)));
            }),
            Attribute::Range(lower, upper) => self.in_parentheses(|printer| {
                printer.ty(printer.type_of(*lower));
                printer.put(" ");
                printer.list([*lower, *upper], |printer, bound| match printer.find_constant(bound) {
                    Some((_, Constant::Int(integer))) => printer.integer(integer),
                    _ => printer.value(bound),
                });
            }),
        }
    }

    pub(super) fn in_parentheses(&mut self, write: impl FnOnce(&mut Self)) {
        self.put("(");
        write(self);
        self.put(")");
    }

    fn captures(&mut self, CaptureInfo { other, ret }: CaptureInfo) {
        let components = |printer: &mut Self, set: CaptureComponents| {
            printer.put_if(set.is_empty(), "none");
            printer.list(keywords_of(CaptureComponents::KEYWORDS, set.bits().into()), Self::put);
        };
        if !other.is_empty() || other == ret {
            components(self, other);
        }
        if other != ret {
            self.put(if other.is_empty() { "ret: " } else { ", ret: " });
            components(self, ret);
        }
    }

    fn denormal_modes(&mut self, DenormalFpEnv { default, float }: DenormalFpEnv) {
        let mode = |printer: &mut Self, DenormalMode { output, input }| {
            printer.put(output.keyword());
            if input != output {
                printer.display(format_args!("|{input}"));
            }
        };
        if default != DenormalMode::IEEE || float == default {
            mode(self, default);
        }
        if float != default {
            self.put(if default == DenormalMode::IEEE { "float: " } else { ", float: " });
            mode(self, float);
        }
    }

    fn memory_effects(&mut self, effects: MemoryEffects) {
        let default = effects.get(MemoryLocation::Other);
        let joins_targets = effects.get(MemoryLocation::Target0) == effects.get(MemoryLocation::Target1)
            && self.spelled_as.may_use(Feature::AllTargetMemory);
        let mut needs_comma = default != Access::None || effects == MemoryEffects::NONE;
        self.put_if(needs_comma, default.keyword());
        for &location in MemoryLocation::ALL.iter().filter(|&&location| effects.get(location) != default) {
            let name = match location {
                MemoryLocation::Target0 if joins_targets => "target_mem",
                MemoryLocation::Target1 if joins_targets => continue,
                _ => location.keyword(),
            };
            self.put_if(needs_comma, ", ");
            needs_comma = true;
            self.display(format_args!("{name}: {}", effects.get(location)));
        }
    }
}

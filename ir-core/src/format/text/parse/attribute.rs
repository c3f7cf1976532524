//! Attributes and their arguments.

use super::recent::packed;
use super::{Parsed, Parser, keep_last_of_each};
use crate::format::text::spelling::ByteClass;
use crate::ir::{
    Access, AllocKind, AttrKind, AttrListId, AttrSetId, Attribute, ByteRange, CaptureComponents, CaptureInfo,
    DenormalFpEnv, DenormalMode, FpClasses, MemoryEffects, MemoryLocation, Symbol, Type, UwTableKind,
};
use crate::spec::attributes::{Argument, KeywordInfo};
use crate::spec::history::Feature;

impl Parser<'_> {
    /// Reads the attributes of a parameter, an argument or a result.
    #[inline(always)]
    pub(super) fn attr_set(&mut self) -> Parsed<AttrSetId> {
        if matches!(self.peek(), b'a'..=b'z' | b'"') { self.nonempty_attr_set() } else { Ok(AttrSetId::EMPTY) }
    }

    fn nonempty_attr_set(&mut self) -> Parsed<AttrSetId> {
        while self.attribute()? {}
        Ok(self.take_attr_set())
    }

    /// Interns the attributes on the stack as a set, and empties the stack.
    #[inline]
    pub(super) fn take_attr_set(&mut self) -> AttrSetId {
        if self.attributes.is_empty() { AttrSetId::EMPTY } else { self.take_nonempty_attr_set() }
    }

    fn take_nonempty_attr_set(&mut self) -> AttrSetId {
        let key = packed(&self.attributes, 21, |attribute| {
            let argument = match attribute {
                Attribute::Flag(_) => 0,
                Attribute::Int(_, number) => u32::try_from(*number).ok()?,
                Attribute::Captures(info) => u32::from(info.other.bits()) << 4 | u32::from(info.ret.bits()),
                _ => return None,
            };
            Some(u64::from(argument) << 8 | (attribute.kind()? as u64 + 1))
        });
        let set = self.recent.attr_sets.get_or(key, || {
            keep_last_of_each(&mut self.attributes, |attribute| match attribute {
                Attribute::String(key, _) => AttrKind::ALL.len() + key.index(),
                _ => attribute.kind().map_or(0, |kind| kind as usize),
            });
            self.module.intern_attr_set(&self.attributes)
        });
        self.attributes.clear();
        set
    }

    /// Interns the sets on the stack as a list, and empties the stack. The order is function, result, then parameters.
    pub(super) fn take_attr_list(&mut self) -> AttrListId {
        let key = packed(&self.attr_sets, 16, |set| Some(set.index() as u64 + 1));
        let list = self.recent.attr_lists.get_or(key, || self.module.intern_attr_sets(&self.attr_sets));
        self.attr_sets.clear();
        list
    }

    /// Reads one attribute onto the stack, if one is there.
    pub(super) fn attribute(&mut self) -> Parsed<bool> {
        let attribute = if self.peek() == b'"' {
            if self.label_end().is_some() {
                return Ok(false);
            }
            let key = self.string_symbol()?;
            Attribute::String(key, if self.eat(b'=') { self.string_symbol()? } else { Symbol::EMPTY })
        } else {
            let Some(kind) = self.keyword(AttrKind::from_keyword) else { return Ok(false) };
            self.attribute_argument(kind)?
        };
        self.attributes.push(attribute);
        Ok(true)
    }

    #[inline]
    fn attribute_argument(&mut self, kind: AttrKind) -> Parsed<Attribute> {
        Ok(match KeywordInfo::of(kind).argument {
            Argument::None => Attribute::Flag(kind),
            Argument::Alignment => {
                let align = if self.peek() == b'(' {
                    self.in_parentheses(Self::alignment)?
                } else {
                    self.eat(b'=');
                    self.alignment()?
                };
                Attribute::Int(kind, align.bytes())
            }
            Argument::MayBytes if self.peek() != b'(' => Attribute::Flag(kind),
            Argument::Bytes | Argument::MayBytes => Attribute::Int(kind, self.in_parentheses(Self::number)?),
            Argument::Type if self.peek() != b'(' => {
                return self
                    .fail(format!("`{kind}` needs a type, as in `{kind}(i32)`; only LLVM 12 and before left it out"));
            }
            Argument::Type => Attribute::Type(kind, self.in_parentheses(|parser| parser.ty())?),
            Argument::Own | Argument::OwnOrNone => self.custom_argument(kind)?,
        })
    }

    #[inline]
    fn custom_argument(&mut self, kind: AttrKind) -> Parsed<Attribute> {
        use AttrKind::*;
        Ok(match kind {
            AllocKind => Attribute::AllocKind(self.in_parentheses(Self::alloc_kind)?),
            AllocSize => self.one_or_two_numbers().map(|(size, count)| Attribute::AllocSize(size, count))?,
            Captures => Attribute::Captures(self.captures()?),
            DenormalFpEnv => Attribute::DenormalFpEnv(self.in_parentheses(Self::denormal_modes)?),
            Initializes => Attribute::Initializes(self.list::<_, Vec<_>>(b"()", Self::byte_range)?.into()),
            Memory => Attribute::Memory(self.memory_effects()?),
            NoFpClass => Attribute::NoFpClass(self.in_parentheses(Self::fp_classes)?),
            Range => self.in_parentheses(Self::range)?,
            UwTable if self.peek() == b'(' => Attribute::UwTable(self.in_parentheses(Self::enum_keyword)?),
            UwTable => Attribute::UwTable(UwTableKind::Async),
            VScaleRange => {
                self.one_or_two_numbers().map(|(min, max)| Attribute::VScaleRange(min, max.unwrap_or(min)))?
            }
            _ => unreachable!("the table gives `{kind}` an argument with custom syntax, which is not parsed here"),
        })
    }

    fn one_or_two_numbers(&mut self) -> Parsed<(u32, Option<u32>)> {
        self.in_parentheses(|parser| {
            let first = parser.number()?;
            Ok((first, if parser.eat(b',') { Some(parser.number()?) } else { None }))
        })
    }

    /// Reads `(start, end)`.
    pub(super) fn byte_range(&mut self) -> Parsed<ByteRange> {
        self.in_parentheses(|parser| {
            let start = parser.number()?;
            parser.expect(b',')?;
            Ok(ByteRange { start, end: parser.number()? })
        })
    }

    fn alloc_kind(&mut self) -> Parsed<AllocKind> {
        let at = self.at;
        let bit = |word: &[u8]| {
            AllocKind::KEYWORDS.iter().find(|(keyword, _)| keyword.as_bytes() == word).map(|found| found.1)
        };
        let bits = self.string()?.split(|&byte| byte == b',').try_fold(0, |bits, word| Some(bits | bit(word)?));
        match bits.and_then(|bits| AllocKind::from_bits(bits as u8)) {
            Some(kind) => Ok(kind),
            None => {
                self.fail_token(at, "is no list of `alloc`, `realloc`, `free`, `uninitialized`, `zeroed` and `aligned`")
            }
        }
    }

    fn captures(&mut self) -> Parsed<CaptureInfo> {
        let (mut other, mut ret) = (CaptureComponents::empty(), None);
        self.expect(b'(')?;
        loop {
            if ret.is_none() && self.key(|word| (word == b"ret").then_some(())).is_some() {
                self.expect(b':')?;
                ret = Some(CaptureComponents::empty());
            }
            let components: CaptureComponents = self.flags();
            if components.is_empty() && !self.eat_word("none") {
                return self.expected("`none`, `address`, `address_is_null`, `provenance` or `read_provenance`");
            }
            *ret.as_mut().unwrap_or(&mut other) |= components;
            if !self.eat(b',') {
                self.expect(b')')?;
                return Ok(CaptureInfo { other, ret: ret.unwrap_or(other) });
            }
        }
    }

    fn memory_effects(&mut self) -> Parsed<MemoryEffects> {
        self.expect(b'(')?;
        let locations_of = |word: &[u8]| match MemoryLocation::from_keyword(word) {
            Some(MemoryLocation::Other) => None,
            Some(location) => Some([location; 2]),
            None => (word == b"target_mem").then_some([MemoryLocation::Target0, MemoryLocation::Target1]),
        };
        let mut effects = MemoryEffects::NONE;
        let mut more = true;
        if locations_of(self.peek_run(ByteClass::WORD)).is_none() {
            effects = MemoryEffects::everywhere(self.enum_keyword()?);
            more = self.eat(b',');
        }
        while more {
            let Some([first, last]) = self.key(locations_of) else {
                return self.expected("a kind of memory, such as `argmem`");
            };
            self.expect(b':')?;
            let access: Access = self.enum_keyword()?;
            effects = effects.with(first, access).with(last, access);
            if first != last {
                self.spellings.add(Feature::AllTargetMemory);
            }
            more = self.eat(b',');
        }
        self.expect(b')')?;
        Ok(effects)
    }

    fn denormal_modes(&mut self) -> Parsed<DenormalFpEnv> {
        let mode = |parser: &mut Self| {
            let output = parser.enum_keyword()?;
            Ok(DenormalMode { output, input: if parser.eat(b'|') { parser.enum_keyword()? } else { output } })
        };
        let has_default = self.peek_run(ByteClass::WORD) != b"float";
        let default = if has_default { mode(self)? } else { DenormalMode::IEEE };
        if has_default && !self.eat(b',') {
            return Ok(DenormalFpEnv::new(default, default));
        }
        if self.key(|word| (word == b"float").then_some(())).is_none() {
            return self.expected("`float:`");
        }
        self.expect(b':')?;
        Ok(DenormalFpEnv::new(default, mode(self)?))
    }

    fn fp_classes(&mut self) -> Parsed<FpClasses> {
        let at = self.at;
        let classes =
            if self.peek().is_ascii_digit() { FpClasses::from_bits(self.number()?) } else { Some(self.flags()) };
        match classes {
            Some(classes) if !classes.is_empty() => Ok(classes),
            _ => self.fail_token(at, "is no class of floating-point values, such as `nan` or `inf`"),
        }
    }

    fn range(&mut self) -> Parsed<Attribute> {
        let at = self.at;
        let ty = self.ty()?;
        let Type::Int(bits) = *self.module.ty(ty) else { return self.fail_at(at, "a range needs an integer type") };
        let lower = self.integer_constant(ty, bits)?;
        self.expect(b',')?;
        Ok(Attribute::Range(lower, self.integer_constant(ty, bits)?))
    }
}

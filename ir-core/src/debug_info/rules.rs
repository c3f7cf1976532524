//! What makes a new node valid: the verifier's rules, the module's release, and the rules of LLVM that the verifier does
//! not hold input to, since older releases wrote nodes that break them.

use super::generated::*;
use super::read;
use super::sets::{DILocalScope, DIScope, DIType};
use crate::inst::rules::{Checked, require};
use crate::ir::{MdId, MdKey, MdKind, MdValue, Module, Name};
use crate::spec::debug_info::{FieldType, Kinds, NodeSpec};

pub(super) fn check(module: &Module, node: MdId) -> Result<(), String> {
    crate::verify::verify_node(module, node).map_err(|rule| rule.to_string())?;
    module.check_node_releases(node).map_err(|error| error.to_string())?;
    let draft = Checking { module, node };
    draft.common_rules().and_then(|()| draft.own_rules()).map_err(|rule| rule.to_string())
}

/// Tags that LLVM could spell before it let a type have them, with the first release that does.
const LATER_TAGS: [(Tag, u32); 2] = [(Tag::TEMPLATE_ALIAS, 19), (Tag::VARIANT, 21)];

/// The tags that a kind of node may have, if it has any.
fn tags(kind: MdKind) -> &'static [Tag] {
    match kind {
        MdKind::BasicType => &[Tag::BASE_TYPE, Tag::UNSPECIFIED_TYPE, Tag::STRING_TYPE],
        MdKind::FixedPointType => &[Tag::BASE_TYPE],
        MdKind::StringType => &[Tag::STRING_TYPE],
        MdKind::DerivedType => &[
            Tag::TYPEDEF,
            Tag::POINTER_TYPE,
            Tag::PTR_TO_MEMBER_TYPE,
            Tag::REFERENCE_TYPE,
            Tag::RVALUE_REFERENCE_TYPE,
            Tag::CONST_TYPE,
            Tag::IMMUTABLE_TYPE,
            Tag::VOLATILE_TYPE,
            Tag::RESTRICT_TYPE,
            Tag::ATOMIC_TYPE,
            Tag::LLVM_PTRAUTH_TYPE,
            Tag::MEMBER,
            Tag::VARIABLE,
            Tag::INHERITANCE,
            Tag::FRIEND,
            Tag::SET_TYPE,
            Tag::TEMPLATE_ALIAS,
        ],
        MdKind::CompositeType => &[
            Tag::ARRAY_TYPE,
            Tag::STRUCTURE_TYPE,
            Tag::UNION_TYPE,
            Tag::ENUMERATION_TYPE,
            Tag::CLASS_TYPE,
            Tag::VARIANT_PART,
            Tag::VARIANT,
            Tag::NAMELIST,
        ],
        MdKind::ImportedEntity => &[Tag::IMPORTED_MODULE, Tag::IMPORTED_DECLARATION],
        MdKind::TemplateValueParameter => {
            &[Tag::TEMPLATE_VALUE_PARAMETER, Tag::GNU_TEMPLATE_TEMPLATE_PARAM, Tag::GNU_TEMPLATE_PARAMETER_PACK]
        }
        _ => &[],
    }
}

#[derive(Clone, Copy)]
struct Checking<'m> {
    module: &'m Module,
    node: MdId,
}

impl<'m> Checking<'m> {
    fn kind(self) -> MdKind {
        self.module.node(self.node).kind()
    }

    fn get<T: read::FromValue<'m>>(self, key: MdKey) -> Option<T> {
        read::optional(self.module, self.node, key)
    }

    fn has(self, key: MdKey) -> bool {
        self.module.node(self.node).get(key).is_some_and(|value| value != MdValue::Null)
    }

    fn has_text(self, key: MdKey) -> bool {
        self.get::<Name<'_>>(key).is_some_and(|text| !text.is_empty())
    }

    fn has_tag(self, tags: &[Tag]) -> bool {
        self.get(MdKey::Tag).is_some_and(|tag| tags.contains(&tag))
    }

    fn has_flags(self, flags: DIFlags) -> bool {
        self.get::<DIFlags>(MdKey::Flags).is_some_and(|own| own.contains(flags))
    }

    fn is_definition(self) -> bool {
        DISubprogram::from_node(self.module, self.node).is_some_and(|it| it.is_definition(self.module))
    }

    /// That a field is `null`, or a node that fits.
    fn holds(self, key: MdKey, what: &str, fits: impl Fn(Self) -> bool) -> Checked {
        let held = self.get(key).map(|node| Self { node, ..self });
        ensure!(!self.has(key) || held.is_some_and(fits), "`{key}` must be {what}");
        Ok(())
    }

    /// That a field is `null`, or a list of nodes that fit.
    fn lists(self, key: MdKey, what: &str, fits: impl Fn(Self) -> bool) -> Checked {
        self.holds(key, &format!("a list of {what}"), |list| {
            let mut items = self.module.node(list.node).fields().map(|item| item.value.as_node());
            list.kind() == MdKind::Tuple && items.all(|item| item.is_some_and(|node| fits(Self { node, ..self })))
        })
    }

    fn common_rules(self) -> Checked {
        let (module, tags) = (self.module, tags(self.kind()));
        ensure!(tags.is_empty() || self.has_tag(tags), "its `tag` must be one of {tags:?}");
        for (tag, since) in LATER_TAGS {
            let is_read = module.llvm_releases().start().number() >= since;
            ensure!(is_read || tags.is_empty() || !self.has_tag(&[tag]), "{tag:?} needs LLVM {since} or later");
        }
        self.holds(MdKey::File, "a `DIFile`", |file| file.kind() == MdKind::File)?;
        self.holds(MdKey::Scope, "a scope", |scope| DIScope::from_node(module, scope.node).is_some())?;
        let is_amount = |ty| matches!(ty, FieldType::Size | FieldType::Bound(_));
        for field in NodeSpec::of(self.kind()).fields.iter().filter(|field| is_amount(field.ty)) {
            if self.get::<i128>(field.key).is_none() {
                let is_fixed = field.key == MdKey::Size
                    && matches!(self.kind(), MdKind::BasicType | MdKind::FixedPointType | MdKind::SubrangeType);
                ensure!(!is_fixed || !self.has(field.key), "`{}` must be a number", field.key);
                self.holds(field.key, "a number, a variable or an expression", Self::is_dynamic)?;
            }
        }
        if self.has(MdKey::TemplateParams) {
            self.lists(MdKey::TemplateParams, "template parameters", |param| {
                matches!(param.kind(), MdKind::TemplateTypeParameter | MdKind::TemplateValueParameter)
            })?;
        }
        for pair in
            [DIFlags::L_VALUE_REFERENCE | DIFlags::R_VALUE_REFERENCE, DIFlags::BIG_ENDIAN | DIFlags::LITTLE_ENDIAN]
        {
            ensure!(!self.has_flags(pair), "it cannot have both of {pair:?}");
        }
        Ok(())
    }

    fn own_rules(self) -> Checked {
        use MdKind::*;
        let module = self.module;
        let is = |kind: MdKind| move |other: Self| other.kind() == kind;
        let is_type = |other: Self| Kinds::TYPES.contains(other.kind());
        let is_macro = |other: Self| matches!(other.kind(), Macro | MacroFile);
        let is_entity = |other: Self| {
            !matches!(other.kind(), Tuple | Expression | Location | AssignId | GlobalVariableExpression)
                && !is_macro(other)
        };
        match self.kind() {
            Location | LexicalBlock | LexicalBlockFile | LocalVariable | Label => {
                let scope = self.get::<DILocalScope>(MdKey::Scope).and_then(|scope| scope.subprogram(module));
                require(scope.is_some_and(|it| it.is_definition(module)), "its `scope` must lead to a definition")?;
                let has = |key| self.get::<u32>(key).is_some_and(|number| number != 0);
                let lacks_line = self.kind() == LexicalBlock && has(MdKey::Column) && !has(MdKey::Line);
                require(!lacks_line, "with `column` it needs `line`")?;
                self.holds(MdKey::Type, "the type of data, such as a pointer", |ty| ty.kind() != SubroutineType)
            }
            File => {
                let digits = match self.get(MdKey::ChecksumKind) {
                    Some(ChecksumKind::MD5) => 32,
                    Some(ChecksumKind::SHA1) => 40,
                    Some(ChecksumKind::SHA256) => 64,
                    _ => 0,
                };
                let checksum: Name<'_> = self.get(MdKey::Checksum).unwrap_or_default();
                let fits = checksum.len() == digits && checksum.iter().all(u8::is_ascii_hexdigit);
                ensure!(fits, "its `checksum` must be {digits} hexadecimal digits");
                Ok(())
            }
            CompileUnit => {
                require(self.get(MdKey::Language) != Some(Language::from_number(0)), "it needs a language")?;
                self.holds(MdKey::File, "a file that has a name", |file| file.has_text(MdKey::Filename))?;
                self.lists(MdKey::Enums, "enums", |ty| ty.has_tag(&[Tag::ENUMERATION_TYPE]))?;
                self.lists(MdKey::RetainedTypes, "types and declarations", |other| !other.is_definition())?;
                self.lists(MdKey::Globals, "variables with their expressions", is(GlobalVariableExpression))?;
                self.lists(MdKey::Imports, "imported entities", is(ImportedEntity))?;
                self.lists(MdKey::Macros, "macros", is_macro)
            }
            Subprogram => {
                require(self.has(MdKey::File) || self.get(MdKey::Line) == Some(0), "with `line` it needs `file`")?;
                let needs_body = self.has(MdKey::Declaration) || self.has_flags(DIFlags::ALL_CALLS_DESCRIBED);
                let rule = "only a definition has a `declaration` or `DIFlagAllCallsDescribed`";
                require(self.is_definition() || !needs_body, rule)?;
                self.holds(MdKey::Declaration, "no definition", |other| !other.is_definition())?;
                let is_method = self.is_definition() && !self.has(MdKey::Declaration);
                self.holds(MdKey::Scope, "no type with an `identifier`, unless it has a `declaration`", |scope| {
                    !(is_method && scope.has_text(MdKey::Identifier))
                })?;
                self.lists(MdKey::RetainedNodes, "what is local to it", |local| {
                    let local = local.get(MdKey::Var).unwrap_or(local.node);
                    module.node(local).subprogram().is_some_and(|owner| owner.id() == self.node)
                })?;
                self.lists(MdKey::ThrownTypes, "types", is_type)
            }
            GlobalVariable => {
                require(self.has_text(MdKey::Name), "it needs a `name`")?;
                require(self.has(MdKey::Type) || self.get(MdKey::IsDefinition) == Some(false), "it needs a `type`")?;
                self.holds(MdKey::Declaration, "a `DIDerivedType`", is(DerivedType))
            }
            DerivedType => self.derived_type_rules(),
            CompositeType => {
                require(self.has(MdKey::BaseType) || !self.has_tag(&[Tag::ARRAY_TYPE]), "an array needs a `baseType`")?;
                let elements: Vec<MdId> = read::listed(module, self.node, MdKey::Elements);
                let is_one_range = matches!(elements[..], [only] if module.node(only).kind() == Subrange);
                require(is_one_range || !self.has_flags(DIFlags::VECTOR), "a vector has one subrange")?;
                require(!self.has_flags(DIFlags::RESERVED_BIT4), "no type has `DIFlagReservedBit4`")?;
                let is_variant_part = self.has_tag(&[Tag::VARIANT_PART]);
                self.holds(MdKey::Discriminator, "a member, in a variant part", |it| {
                    is_variant_part && is(DerivedType)(it)
                })?;
                self.holds(MdKey::BitStride, "a variable or an expression", |it| it.is_dynamic())?;
                self.lists(MdKey::Elements, "members, enumerators, subranges or the like", is_entity)
            }
            FixedPointType => {
                let encodings = [Encoding::SIGNED_FIXED, Encoding::UNSIGNED_FIXED];
                let fits = self.get(MdKey::Encoding).is_some_and(|encoding| encodings.contains(&encoding));
                ensure!(fits, "its `encoding` must be one of {encodings:?}");
                let has_ratio = self.has(MdKey::Numerator) || self.has(MdKey::Denominator);
                let is_rational = self.get(MdKey::Kind) == Some(FixedPointKind::RATIONAL);
                let fits = if is_rational { !self.has(MdKey::Factor) } else { !has_ratio };
                require(fits, "a rational one has a `numerator` and a `denominator`, and any other a `factor`")
            }
            Subrange | GenericSubrange => {
                let is_constant = |field: crate::ir::MdField| matches!(field.value, MdValue::Constant(_));
                let holds_constant = module.node(self.node).fields().any(is_constant);
                require(
                    self.kind() == Subrange || !holds_constant,
                    "its bounds are numbers, variables or expressions",
                )?;
                require(
                    self.has(MdKey::Count) || self.has(MdKey::UpperBound),
                    "it needs `count` or `upperBound`; a `count` of -1 is an unknown one",
                )
            }
            SubroutineType => self.holds(MdKey::Types, "a list of types, with `null` for `void`", |list| {
                let is_slot = |value| value == MdValue::Null || matches!(value, MdValue::Node(_));
                module.node(list.node).fields().all(|slot| is_slot(slot.value))
            }),
            GenericDINode => require(self.get(MdKey::Tag) != Some(Tag::from_number(0)), "it needs a tag"),
            CommonBlock => self.holds(MdKey::Declaration, "a `DIGlobalVariable`", is(GlobalVariable)),
            ImportedEntity => self.holds(MdKey::Entity, "a type, a scope or a variable", is_entity),
            Module => require(self.has_text(MdKey::Name), "it needs a `name`"),
            Macro => {
                let fits = matches!(self.get(MdKey::Type), Some(MacinfoKind::DEFINE | MacinfoKind::UNDEF));
                require(fits && self.has_text(MdKey::Name), "it must define or undefine a name")
            }
            MacroFile => self.lists(MdKey::Nodes, "macros", is_macro),
            _ => Ok(()),
        }
    }

    fn is_dynamic(self) -> bool {
        matches!(self.kind(), MdKind::LocalVariable | MdKind::GlobalVariable | MdKind::Expression)
    }

    fn derived_type_rules(self) -> Checked {
        let is_pointer = self.has_tag(&[Tag::POINTER_TYPE, Tag::REFERENCE_TYPE, Tag::RVALUE_REFERENCE_TYPE]);
        require(is_pointer || !self.has(MdKey::DwarfAddressSpace), "only a pointer has `dwarfAddressSpace`")?;
        require(
            self.has_flags(DIFlags::STATIC_MEMBER) || !self.has_tag(&[Tag::VARIABLE]),
            "a variable must be a static member",
        )?;
        if self.has_tag(&[Tag::PTR_TO_MEMBER_TYPE]) {
            require(self.get::<DIType>(MdKey::ExtraData).is_some(), "its `extraData` must be the class")?;
        }
        if self.has_tag(&[Tag::MEMBER, Tag::INHERITANCE, Tag::VARIABLE]) && self.get::<MdId>(MdKey::ExtraData).is_some()
        {
            self.holds(MdKey::ExtraData, "a constant, a list of one, a string or a property", |extra| {
                let node = self.module.node(extra.node);
                let is_one_constant = node.fields().len() == 1 && matches!(node.operand(0), Some(MdValue::Constant(_)));
                extra.kind() == MdKind::ObjCProperty || extra.kind() == MdKind::Tuple && is_one_constant
            })?;
        }
        let is_set = self.has_tag(&[Tag::SET_TYPE]);
        self.holds(MdKey::BaseType, "an enum or an integer, in a set", |base| {
            use Encoding as E;
            let is_integer = matches!(
                base.get(MdKey::Encoding),
                Some(E::SIGNED | E::UNSIGNED | E::SIGNED_CHAR | E::UNSIGNED_CHAR | E::BOOLEAN)
            );
            !is_set || base.kind() == MdKind::BasicType && is_integer || base.has_tag(&[Tag::ENUMERATION_TYPE])
        })
    }
}

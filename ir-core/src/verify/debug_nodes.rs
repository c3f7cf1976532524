//! The rules of debug-info nodes that tie a field to another field or node. Input and the builder's nodes share them.

use super::debug_fields::{CheckedNode, is_definition, keyword};
use super::{Extent, Verifier};
use crate::inst::rules::{Checked, require};
use crate::ir::{MdId, MdValue, Node};
use crate::spec::debug_info::{Kinds, MdKey, MdKind, NodeSpec, Tags};
use crate::spec::dwarf::{self, Vocabulary};
use crate::spec::release::LlvmRelease;
use crate::traits::TypeError;

pub(super) const TEMPLATE_PARAMS: Kinds = Kinds::of(&[MdKind::TemplateTypeParameter, MdKind::TemplateValueParameter]);

impl<'m> Verifier<'m> {
    pub(super) fn check_node(&mut self, node: Node<'m>) {
        let checked = match node.kind() {
            MdKind::Tuple => return,
            MdKind::CompileUnit if self.extent == Extent::Function => return,
            MdKind::Expression => self.check_expression(node),
            // Most nodes are locations, which are spared the jump over all kinds.
            MdKind::Location if self.debug.checks_nodes => {
                self.check_fields(node).and_then(|location| self.check_location_node(&location))
            }
            _ => self.check_fields(node).and_then(|node| self.check_node_rules(&node)),
        };
        self.report(checked);
    }

    pub(super) fn check_node_rules(&mut self, checked: &CheckedNode<'m>) -> Checked {
        let node = checked.node;
        self.check_parser_rules(node)?;
        if !self.debug.checks_nodes {
            return Ok(());
        }
        if let Some(tag) = checked.tag {
            check_tag(node.kind(), tag)?;
        }
        match node.kind() {
            MdKind::Location => self.check_location_node(checked),
            MdKind::LexicalBlock | MdKind::LexicalBlockFile => {
                let lacks_line = checked.has_nonzero(MdKey::Column) && !checked.has_nonzero(MdKey::Line);
                require(!lacks_line, "with `column` it needs `line`")?;
                self.definition_around(node).map(drop)
            }
            MdKind::LocalVariable | MdKind::Label => {
                let is_function = node.child(MdKey::Type).is_some_and(|ty| ty.kind() == MdKind::SubroutineType);
                require(!is_function, "its `type` must be the type of data, such as a pointer")?;
                self.subprogram_around(node).map(drop)
            }
            MdKind::Subprogram => self.check_subprogram(checked),
            MdKind::DerivedType => self.check_derived_type(checked),
            MdKind::CompositeType => self.check_composite_type(checked),
            MdKind::SubroutineType => check_exclusive_flags(checked),
            MdKind::FixedPointType => self.check_fixed_point_type(checked),
            MdKind::Subrange | MdKind::GenericSubrange => check_subrange(checked),
            MdKind::CompileUnit => self.check_unit(node),
            MdKind::File => self.check_checksum(node),
            MdKind::AssignId => require(node.is_distinct(), "it must be distinct"),
            MdKind::GlobalVariable => require(
                checked.has(MdKey::Type) || node.get(MdKey::IsDefinition) == Some(MdValue::Bool(false)),
                "a definition needs a `type`",
            ),
            MdKind::GlobalVariableExpression => match (node.child(MdKey::Var), node.child(MdKey::Expr)) {
                (None, _) => require(false, "it needs a `var`"),
                (Some(variable), Some(expression)) => self.check_fragment(variable, expression),
                (Some(_), None) => Ok(()),
            },
            MdKind::Module => require(has_text(node, MdKey::Name), "it needs a `name`"),
            MdKind::Macro => {
                let actions = [keyword!(Macinfo, DW_MACINFO_define), keyword!(Macinfo, DW_MACINFO_undef)];
                let action = self.keyword_in(node, MdKey::Type, Vocabulary::Macinfo);
                let fits = action.is_some_and(|action| actions.contains(&action)) && has_text(node, MdKey::Name);
                require(fits, "it must define or undefine a name")
            }
            MdKind::MacroFile => {
                let action = self.keyword_in(node, MdKey::Type, Vocabulary::Macinfo);
                require(action.is_none_or(|action| action == dwarf::MACINFO_START_FILE), "it must start a file")
            }
            _ => Ok(()),
        }
    }

    /// The rules that LLVM's parser has, which hold even where the debug info is dropped.
    #[inline]
    fn check_parser_rules(&self, node: Node<'_>) -> Checked {
        match node.kind() {
            MdKind::Enumerator if node.get(MdKey::IsUnsigned) == Some(MdValue::Bool(true)) => {
                let is_negative = match node.get(MdKey::Value) {
                    Some(MdValue::WideInt(digits)) => self.module.symbol(digits).starts_with(b"-"),
                    _ => node.int(MdKey::Value).is_some_and(i128::is_negative),
                };
                require(!is_negative, "an unsigned enumerator cannot be negative")
            }
            MdKind::GlobalVariable => {
                require(node.string(MdKey::Name).is_none_or(|name| !name.is_empty()), "its `name` cannot be empty")
            }
            MdKind::Subrange => require(
                !matches!(node.get(MdKey::Count), Some(MdValue::Null | MdValue::Int(..-1))),
                "its `count` cannot be `null` or under -1",
            ),
            _ => Ok(()),
        }
    }

    #[inline]
    fn subprogram_around(&mut self, node: Node<'_>) -> Result<MdId, TypeError> {
        let subprogram = self.debug.scope_root(self.module, node);
        subprogram.ok_or_else(|| TypeError::new("its `scope` must lead to a `DISubprogram`"))
    }

    #[inline(always)]
    pub(super) fn definition_around(&mut self, node: Node<'_>) -> Result<MdId, TypeError> {
        let subprogram = self.subprogram_around(node)?;
        require(!self.debug.declarations.contains(&subprogram), "its `scope` must lead to a definition")?;
        Ok(subprogram)
    }

    #[inline(always)]
    fn check_location_node(&mut self, location: &CheckedNode<'_>) -> Checked {
        let subprogram = self.definition_around(location.node)?;
        if location.has(MdKey::AtomGroup) && self.debug.last_with_key_instructions != Some(subprogram) {
            if self.module.node(subprogram).get(MdKey::KeyInstructions) == Some(MdValue::Bool(true)) {
                self.debug.last_with_key_instructions = Some(subprogram);
            } else if location.has_nonzero(MdKey::AtomGroup) {
                self.debug.stray_atoms.insert(location.node.id());
            }
        }
        Ok(())
    }

    /// Checks the members of a list that the table takes as any tuple.
    #[inline]
    pub(super) fn check_members(&mut self, owner: &CheckedNode<'_>, key: MdKey, kinds: Kinds) -> Checked {
        if !owner.has(key) {
            return Ok(());
        }
        owner.node.child(key).map_or(Ok(()), |list| self.check_list(key, kinds, list))
    }

    fn check_subprogram(&mut self, checked: &CheckedNode<'_>) -> Checked {
        let node = checked.node;
        let defines = match checked.sp_flags {
            Some(flags) => flags & dwarf::SP_FLAG_DEFINITION != 0,
            None => node.get(MdKey::IsDefinition) != Some(MdValue::Bool(false)),
        };
        require(!defines || node.is_distinct(), "a definition must be distinct")?;
        require(defines == checked.has(MdKey::Unit), "a definition has a `unit`, and a declaration has none")?;
        require(checked.has(MdKey::File) || !checked.has_nonzero(MdKey::Line), "with `line` it needs `file`")?;
        require(
            defines || !checked.has(MdKey::Declaration) && !checked.has_flags(keyword!(Flag, DIFlagAllCallsDescribed)),
            "only a definition has a `declaration` or `DIFlagAllCallsDescribed`",
        )?;
        if checked.has(MdKey::Declaration) {
            let fits = !node.child(MdKey::Declaration).is_some_and(is_definition);
            require(fits, "its `declaration` cannot be a definition")?;
        } else if defines && self.applies_current_rules() {
            // Linking keeps one type for each identifier, which may be that of another unit.
            let is_merged =
                |scope: Node<'_>| scope.kind() == MdKind::CompositeType && has_text(scope, MdKey::Identifier);
            let fits = !node.child(MdKey::Scope).is_some_and(is_merged);
            require(fits, "a definition inside a type that has an `identifier` needs a `declaration`")?;
        }
        check_exclusive_flags(checked)?;
        self.check_members(checked, MdKey::TemplateParams, TEMPLATE_PARAMS)?;
        self.check_members(checked, MdKey::ThrownTypes, Kinds::TYPES)?;
        if node.is_distinct() && checked.has(MdKey::RetainedNodes) { self.check_retained_nodes(node) } else { Ok(()) }
    }

    fn check_retained_nodes(&mut self, subprogram: Node<'_>) -> Checked {
        let module = self.module;
        for retained in subprogram.child(MdKey::RetainedNodes).into_iter().flat_map(Node::children) {
            let retained = module.node(retained);
            let local = match retained.kind() {
                MdKind::LocalVariable | MdKind::Label => Some(retained),
                MdKind::ImportedEntity if self.applies_current_rules() => Some(retained),
                // LLVM takes out a type of another subprogram as it reads.
                _ => retained.child(MdKey::Var),
            };
            let is_own = local.is_none_or(|local| self.debug.scope_root(module, local) == Some(subprogram.id()));
            require(is_own, "one of its `retainedNodes` belongs to another subprogram")?;
        }
        Ok(())
    }

    fn check_derived_type(&mut self, checked: &CheckedNode<'_>) -> Checked {
        let has_tag = |tags: &[u32]| checked.tag.is_some_and(|tag| tags.contains(&tag));
        if checked.has(MdKey::DwarfAddressSpace) {
            let is_pointer = has_tag(&[
                keyword!(Tag, DW_TAG_pointer_type),
                keyword!(Tag, DW_TAG_reference_type),
                keyword!(Tag, DW_TAG_rvalue_reference_type),
            ]);
            require(is_pointer, "only a pointer or a reference has `dwarfAddressSpace`")?;
        }
        let is_variable = has_tag(&[keyword!(Tag, DW_TAG_variable)]);
        require(
            !is_variable || checked.has_flags(keyword!(Flag, DIFlagStaticMember)),
            "a variable must be a static member",
        )?;
        if has_tag(&[keyword!(Tag, DW_TAG_set_type)])
            && let Some(base) = checked.node.child(MdKey::BaseType)
        {
            require(self.is_discrete(base), "the `baseType` of a set must be an enum, a subrange or an integer")?;
        }
        if !checked.has(MdKey::ExtraData) {
            return Ok(());
        }
        let extra = checked.node.child(MdKey::ExtraData);
        if has_tag(&[keyword!(Tag, DW_TAG_ptr_to_member_type)]) {
            require(extra.is_some_and(|class| Kinds::TYPES.contains(class.kind())), "its `extraData` must be the class")
        } else if has_tag(&[keyword!(Tag, DW_TAG_template_alias)]) {
            require(extra.is_some_and(|list| list.kind() == MdKind::Tuple), "its `extraData` must list its parameters")
        } else if is_variable || has_tag(&[keyword!(Tag, DW_TAG_member), keyword!(Tag, DW_TAG_inheritance)]) {
            let fits = extra.is_none_or(|extra| match extra.kind() {
                MdKind::Tuple => extra.fields().len() == 1 && matches!(extra.operand(0), Some(MdValue::Constant(_))),
                kind => kind == MdKind::ObjCProperty,
            });
            require(fits, "its `extraData` must be a constant, a list of one, a string or a property")
        } else {
            Ok(())
        }
    }

    fn is_discrete(&mut self, ty: Node<'_>) -> bool {
        let integers = [
            keyword!(Encoding, DW_ATE_signed),
            keyword!(Encoding, DW_ATE_unsigned),
            keyword!(Encoding, DW_ATE_signed_char),
            keyword!(Encoding, DW_ATE_unsigned_char),
            keyword!(Encoding, DW_ATE_boolean),
        ];
        match ty.kind() {
            MdKind::SubrangeType => true,
            MdKind::BasicType => self
                .keyword_in(ty, MdKey::Encoding, Vocabulary::Encoding)
                .is_some_and(|encoding| integers.contains(&encoding)),
            _ => self.is_enum(ty),
        }
    }

    fn check_composite_type(&mut self, checked: &CheckedNode<'_>) -> Checked {
        if checked.tag == Some(keyword!(Tag, DW_TAG_array_type)) {
            require(checked.has(MdKey::BaseType), "an array needs a `baseType`")?;
        } else {
            let array_fields = [MdKey::Allocated, MdKey::Associated, MdKey::DataLocation, MdKey::Rank];
            require(
                !array_fields.into_iter().any(|key| checked.has(key)),
                "only an array type has `allocated`, `associated`, `dataLocation` or `rank`",
            )?;
        }
        require(
            !checked.has(MdKey::Discriminator) || checked.tag == Some(keyword!(Tag, DW_TAG_variant_part)),
            "only a variant part has a `discriminator`",
        )?;
        check_exclusive_flags(checked)?;
        require(!checked.has_flags(keyword!(Flag, DIFlagReservedBit4)), "no type has `DIFlagReservedBit4`")?;
        if checked.has_flags(keyword!(Flag, DIFlagVector)) {
            let elements = checked.node.child(MdKey::Elements).filter(|list| list.fields().len() == 1);
            let kind = elements.and_then(|list| list.children().next()).map(|only| self.module.node(only).kind());
            require(matches!(kind, Some(MdKind::Subrange | MdKind::SubrangeType)), "a vector has one subrange")?;
        }
        if self.applies_current_rules() {
            self.check_members(checked, MdKey::Elements, Kinds::ALL)?;
        }
        self.check_members(checked, MdKey::TemplateParams, TEMPLATE_PARAMS)
    }

    fn check_fixed_point_type(&mut self, checked: &CheckedNode<'_>) -> Checked {
        let encodings = [dwarf::ENCODING_SIGNED_FIXED, keyword!(Encoding, DW_ATE_unsigned_fixed)];
        let encoding = self.keyword_in(checked.node, MdKey::Encoding, Vocabulary::Encoding);
        require(
            encoding.is_some_and(|encoding| encodings.contains(&encoding)),
            "its `encoding` must be `DW_ATE_signed_fixed` or `DW_ATE_unsigned_fixed`",
        )?;
        let kind = self.keyword_in(checked.node, MdKey::Kind, Vocabulary::FixedPointKind);
        if kind == Some(dwarf::FIXED_POINT_RATIONAL) {
            return require(!checked.has_nonzero(MdKey::Factor), "a rational type has no `factor`");
        }
        let has_ratio = checked.has_nonzero(MdKey::Numerator) || checked.has_nonzero(MdKey::Denominator);
        require(!has_ratio, "only a rational type has a `numerator` or a `denominator`")
    }

    fn check_unit(&self, unit: Node<'_>) -> Checked {
        require(unit.is_distinct(), "it must be distinct")?;
        let is_named = unit.child(MdKey::File).is_some_and(|file| has_text(file, MdKey::Filename));
        require(is_named, "its `file` must have a name")?;
        // `opt` takes an unlisted unit and other tools do not, so input may have one, and no edit may add one.
        let is_listed = self.debug.listed_units.contains(&unit.id()) || self.is_from_input(unit.id());
        // Where the debug info is dropped, listing a unit would only make LLVM warn.
        require(is_listed || !self.debug.is_kept, "it must be listed in `!llvm.dbg.cu`")
    }

    fn check_checksum(&mut self, file: Node<'_>) -> Checked {
        let Some(kind) = self.keyword_in(file, MdKey::ChecksumKind, Vocabulary::Checksum) else { return Ok(()) };
        let digits = match kind {
            _ if kind == keyword!(Checksum, CSK_MD5) => 32,
            _ if kind == keyword!(Checksum, CSK_SHA1) => 40,
            _ => 64,
        };
        let checksum = file.string(MdKey::Checksum).unwrap_or_default();
        let fits = checksum.len() == digits && checksum.iter().all(u8::is_ascii_hexdigit);
        ensure!(fits, "its `checksum` must be {digits} hexadecimal digits");
        Ok(())
    }
}

pub(super) fn has_text(node: Node<'_>, key: MdKey) -> bool {
    node.string(key).is_some_and(|text| !text.is_empty())
}

pub(super) fn tag_name(tag: u32) -> &'static str {
    Vocabulary::Tag.keyword(tag, LlvmRelease::NEWEST).map_or("", |keyword| keyword.text)
}

#[inline]
fn check_tag(kind: MdKind, tag: u32) -> Checked {
    let Tags::OneOf(allowed) = NodeSpec::of(kind).tags else { return require(tag != 0, "it needs a tag") };
    let names = || Vec::from_iter(allowed.iter().map(|&(tag, _)| tag_name(tag))).join(", ");
    ensure!(allowed.iter().any(|&(own, _)| own == tag), "its `tag` must be one of [{}]", names());
    Ok(())
}

fn check_exclusive_flags(node: &CheckedNode<'_>) -> Checked {
    require(
        !node.has_flags(keyword!(Flag, DIFlagLValueReference) | keyword!(Flag, DIFlagRValueReference)),
        "`DIFlagLValueReference` and `DIFlagRValueReference` exclude each other",
    )?;
    require(
        !node.has_flags(keyword!(Flag, DIFlagTypePassByValue) | keyword!(Flag, DIFlagTypePassByReference)),
        "`DIFlagTypePassByValue` and `DIFlagTypePassByReference` exclude each other",
    )
}

fn check_subrange(range: &CheckedNode<'_>) -> Checked {
    require(
        !(range.has(MdKey::Count) && range.has(MdKey::UpperBound)),
        "it cannot have both `count` and `upperBound`",
    )?;
    require(
        range.node.kind() == MdKind::Subrange || range.has(MdKey::LowerBound) && range.has(MdKey::Stride),
        "it needs `lowerBound` and `stride`",
    )
}

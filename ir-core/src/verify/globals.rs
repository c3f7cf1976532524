//! Linkage, comdats, and the headers of variables and functions.

use super::Verifier;
use super::casts::strip_constant_casts;
use super::types::is_member;
use crate::inst::rules::{Checked, require};
use crate::ir::intrinsic::Form;
use crate::ir::{
    AttrKind, Constant, DllStorage, FunctionRef, GlobalId, GlobalKind, GlobalOperand, GlobalRef, Linkage, Type, TypeId,
    UnnamedAddr, Value, Visibility,
};
use crate::spec::calling_conv::{Convention, Signature};
use crate::traits::TypeError;

/// The variables that LLVM itself reads.
pub(super) const RESERVED_LISTS: [&str; 4] =
    ["llvm.used", "llvm.compiler.used", "llvm.global_ctors", "llvm.global_dtors"];

/// Whether the linker must find the definition elsewhere.
pub(super) fn is_defined_elsewhere(global: GlobalRef<'_>) -> bool {
    global.is_declaration() || global.linkage == Linkage::AvailableExternally
}

impl<'m> Verifier<'m> {
    pub(super) fn check_global(&mut self, global: GlobalRef<'m>) {
        self.report(check_linkage(global));
        self.report(check_visibility(global));
        if let Some(comdat) = global.comdat {
            self.expect(self.module.comdat(comdat).is_some(), "its comdat is not defined");
            self.expect(
                !is_defined_elsewhere(global),
                "a declaration or an `available_externally` global cannot be in a comdat",
            );
        }
        for (_, value) in global.operands() {
            self.report(self.check_has_address(value));
        }
        self.check_global_debug_info(global);
        self.check_global_attachments(global);
        if let Some(function) = global.as_function() {
            self.check_function(self.module.function(function));
        } else if global.kind() == GlobalKind::Variable {
            self.report(self.check_variable(global));
            if self.reserved_lists.contains(&global.id()) {
                self.report(self.check_reserved_list(global));
            }
        }
    }

    #[inline]
    pub(super) fn check_has_address(&self, value: Value) -> Checked {
        if !value.is_constant() || self.has_address(value) {
            return Ok(());
        }
        Err(TypeError::new(match value.as_global() {
            Some(_) if self.is_intrinsic(value) => "an intrinsic can only be called, and has no address",
            Some(_) => "a list that LLVM itself reads, such as `llvm.used`, has no address",
            None => "inline assembly can only be called, and has no address",
        }))
    }

    #[inline(always)]
    pub(super) fn has_address(&self, value: Value) -> bool {
        match value.as_global() {
            Some(id) => self.module.global(id).recognized().is_none() && !self.is_reserved_list(id),
            None => !matches!(self.module.constant(value), Some(Constant::InlineAsm(_))),
        }
    }

    #[inline]
    fn is_reserved_list(&self, id: GlobalId) -> bool {
        self.reserved_lists.contains(&id) && self.module.global(id).kind() == GlobalKind::Variable
    }

    fn check_variable(&self, global: GlobalRef<'m>) -> Checked {
        let id = global.value_type();
        let ty = self.module.ty(id);
        require(is_member(ty) && *ty != Type::X86Amx, "no variable can have this type")?;
        require(!self.limits(id).is_scalable, "a variable cannot hold a scalable vector")?;
        require(!self.limits(id).is_not_global, "a variable cannot hold this target extension type")?;
        require(
            global.linkage != Linkage::Appending || matches!(ty, Type::Array { .. }),
            "only an array can be `appending`",
        )?;
        let Some(initializer) = global.operand(GlobalOperand::Target) else { return Ok(()) };
        require(self.module.type_of(initializer) == id, "the initialiser must have the variable's type")?;
        require(self.module.is_sized(id), "the type of a defined variable must have a size")?;
        require(
            global.linkage != Linkage::Common
                || !global.constant && global.comdat.is_none() && self.may_be_zero(initializer),
            "a `common` variable is zero, is not constant and is in no comdat",
        )
    }

    fn check_reserved_list(&self, global: GlobalRef<'m>) -> Checked {
        let module = self.module;
        require(global.is_declaration() || global.linkage == Linkage::Appending, "its linkage must be `appending`")?;
        let Type::Array { element, .. } = module.ty(global.value_type()) else { return Ok(()) };
        let is_pointer = |ty| matches!(module.ty(ty), Type::Ptr(_));
        if !global.name().ends_with(b"used") {
            let is_code =
                |ty| self.layout().map_or(is_pointer(ty), |it| *module.ty(ty) == Type::Ptr(it.program_addr_space()));
            let fields = module.ty(*element).struct_body().map(|body| &*body.fields);
            let fits = matches!(fields, Some(&[TypeId::I32, code, data]) if is_code(code) && is_pointer(data));
            return require(
                fits,
                "its elements must be `{ i32, ptr, ptr }`, the first pointer in the address space of code",
            );
        }
        require(is_pointer(*element), "its elements must be pointers")?;
        let is_named = |&member: &Value| {
            let member = strip_constant_casts(module, member).as_global().map(|id| module.global(id));
            member.is_some_and(|member| !member.name().is_empty() && member.kind() != GlobalKind::IFunc)
        };
        let fits = match global.operand(GlobalOperand::Target).map(|list| module.constant(list)) {
            Some(Some(Constant::Aggregate(members))) => !members.is_empty() && members.iter().all(is_named),
            other => other.is_none(),
        };
        require(fits, "its elements must be one or more named globals, and no ifuncs")
    }

    fn check_function(&mut self, function: FunctionRef<'m>) {
        let global = function.global();
        let signature = function.signature();
        if function.is_declaration() {
            self.expect(
                global.operand(GlobalOperand::Personality).is_none(),
                "a declaration cannot have a personality",
            );
        }
        let kinds = self.kinds_in(global.attrs);
        if let Some(intrinsic) = global.recognized() {
            self.expect(function.is_declaration(), "a function whose name starts with `llvm.` cannot have a body");
            // LLVM gives an intrinsic that it knows its own attributes, whatever the text says.
            if intrinsic.form != Form::Unknown {
                return;
            }
        } else {
            let is_special = |&ty: &TypeId| matches!(self.module.ty(ty), Type::Metadata | Type::Token | Type::X86Amx);
            self.expect(
                !is_special(&signature.ret) && !signature.params.iter().any(is_special),
                "only an intrinsic can take or return `metadata`, `token` or `x86_amx`",
            );
            self.expect(!kinds.has(AttrKind::ImmArg), "only an intrinsic can have `immarg`");
        }
        self.check_attrs(global.attrs, global.value_type(), &[]);
        let checked = self.check_zeroed_variant(function);
        self.report(checked);
        self.expect(!kinds.has(AttrKind::Builtin), "`builtin` belongs on a call");
        self.expect(!kinds.has(AttrKind::ElementType), "`elementtype` belongs on a call");
        let is_void = signature.ret == TypeId::VOID;
        self.expect(is_void || !kinds.has(AttrKind::StructRet), "a function with `sret` must return `void`");
        let is_anonymous = global.unnamed_addr == Some(UnnamedAddr::Global);
        self.expect(is_anonymous || !kinds.has(AttrKind::JumpTable), "`jumptable` needs `unnamed_addr`");

        let allowed = Convention::of(global.calling_conv.0).signature;
        self.expect(is_void || allowed != Signature::Void, "a kernel must return `void`");
        self.expect(
            !signature.variadic || allowed == Signature::Any,
            "a function with this calling convention cannot be variadic",
        );
    }
}

fn check_linkage(global: GlobalRef<'_>) -> Checked {
    let kind = global.kind();
    let linkage = global.linkage;
    let fits = match (linkage, kind) {
        (Linkage::External, _) => true,
        (Linkage::ExternWeak, GlobalKind::Variable | GlobalKind::Function) => global.is_declaration(),
        _ if global.is_declaration() => false,
        (Linkage::Appending | Linkage::Common, _) => kind == GlobalKind::Variable,
        (Linkage::AvailableExternally, _) => kind != GlobalKind::IFunc,
        _ => linkage != Linkage::ExternWeak,
    };
    ensure!(
        fits,
        "a {kind} {} cannot be `{linkage}`",
        if global.is_declaration() { "declaration" } else { "definition" }
    );
    Ok(())
}

fn check_visibility(global: GlobalRef<'_>) -> Checked {
    let is_default = global.visibility == Visibility::Default;
    require(
        !global.linkage.is_local() || is_default && global.dll_storage.is_none(),
        "a `private` or `internal` global has default visibility and no DLL storage",
    )?;
    match global.dll_storage {
        Some(DllStorage::Export) => require(global.visibility != Visibility::Hidden, "`dllexport` cannot be `hidden`"),
        Some(DllStorage::Import) => require(
            is_default && !global.dso_local && is_defined_elsewhere(global),
            "`dllimport` needs a declaration with default visibility that is not `dso_local`",
        ),
        None => Ok(()),
    }
}

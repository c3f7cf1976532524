//! Linkage, comdats, and the headers of variables and functions.

use super::types::is_member;
use super::{Verifier, is_intrinsic};
use crate::inst::rules::{Checked, require};
use crate::ir::{
    AttrKind, Constant, DllStorage, FunctionRef, GlobalKind, GlobalOperand, GlobalRef, Linkage, Type, TypeId, Value,
    Visibility,
};
use crate::spec::calling_conv::{Convention, Signature};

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
        if let Some(function) = global.as_function() {
            self.check_function(self.module.function(function));
        } else if global.kind() == GlobalKind::Variable {
            self.report(self.check_variable(global));
            self.report(self.check_reserved_variable(global));
        }
    }

    #[inline]
    pub(super) fn check_has_address(&self, value: Value) -> Checked {
        if self.has_address(value) {
            return Ok(());
        }
        let what = if value.as_global().is_some() { "an intrinsic" } else { "inline assembly" };
        Err(crate::traits::TypeError::new(format!("{what} can only be called, and has no address")))
    }

    #[inline]
    pub(super) fn has_address(&self, value: Value) -> bool {
        !self.is_intrinsic(value) && !matches!(self.module.constant(value), Some(Constant::InlineAsm(_)))
    }

    fn check_variable(&self, global: GlobalRef<'m>) -> Checked {
        let (id, ty) = (global.value_type(), self.module.ty(global.value_type()));
        require(is_member(ty) && *ty != Type::X86Amx, "no variable can have this type")?;
        require(!self.is_scalable(id), "a variable cannot hold a scalable vector")?;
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

    /// The lists that LLVM itself reads.
    fn check_reserved_variable(&self, global: GlobalRef<'m>) -> Checked {
        let (module, name) = (self.module, global.name());
        let lists_used = name == "llvm.used" || name == "llvm.compiler.used";
        if !lists_used && name != "llvm.global_ctors" && name != "llvm.global_dtors" {
            return Ok(());
        }
        require(global.is_declaration() || global.linkage == Linkage::Appending, "its linkage must be `appending`")?;
        let Type::Array { element, .. } = module.ty(global.value_type()) else { return Ok(()) };
        let is_pointer = |ty| matches!(module.ty(ty), Type::Ptr(_));
        if !lists_used {
            let fields = module.ty(*element).struct_body().map(|body| &*body.fields);
            let fits = matches!(fields, Some(&[TypeId::I32, code, data]) if is_pointer(code) && is_pointer(data));
            return require(fits, "its elements must be `{ i32, ptr, ptr }`");
        }
        require(is_pointer(*element), "its elements must be pointers")?;
        let is_named = |&member: &Value| {
            self.module.strip_expressions(member).as_global().is_some_and(|id| !module.global(id).name().is_empty())
        };
        let fits = match global.operand(GlobalOperand::Target).map(|list| module.constant(list)) {
            Some(Some(Constant::Aggregate(members))) => members.iter().all(is_named),
            other => other.is_none(),
        };
        require(fits, "its elements must be named globals")
    }

    fn check_function(&mut self, function: FunctionRef<'m>) {
        let (global, signature) = (function.global(), function.signature());
        if function.is_declaration() {
            self.expect(
                global.operand(GlobalOperand::Personality).is_none(),
                "a declaration cannot have a personality",
            );
            self.expect(global.attachment("prof").is_none(), "a declaration cannot have `!prof`");
        }
        // LLVM gives an intrinsic that it knows its own attributes, whatever the text says.
        if is_intrinsic(global) {
            return self
                .expect(function.is_declaration(), "a function whose name starts with `llvm.` cannot have a body");
        }
        self.report(self.check_plain_signature(signature));
        self.check_attrs(global.attrs, global.value_type(), &[]);
        let kinds = self.kinds_in(global.attrs);
        self.expect(!kinds.has(AttrKind::Builtin), "`builtin` belongs on a call");
        self.expect(!kinds.has(AttrKind::ElementType), "`elementtype` belongs on a call");
        self.expect(!kinds.has(AttrKind::ImmArg), "only an intrinsic can have `immarg`");
        let is_void = signature.ret == TypeId::VOID;
        self.expect(is_void || !kinds.has(AttrKind::StructRet), "a function with `sret` must return `void`");
        let is_anonymous = global.unnamed_addr == Some(crate::ir::UnnamedAddr::Global);
        self.expect(is_anonymous || !kinds.has(AttrKind::JumpTable), "`jumptable` needs `unnamed_addr`");

        let allowed = Convention::of(global.calling_conv.0).signature;
        self.expect(is_void || allowed != Signature::Void, "a kernel must return `void`");
        self.expect(
            !signature.variadic || allowed == Signature::Any,
            "a function with this calling convention cannot be variadic",
        );
    }

    /// Checks the signature of something that is no intrinsic.
    pub(super) fn check_plain_signature(&self, signature: &crate::ir::FunctionType) -> Checked {
        let is_special = |&ty: &TypeId| matches!(self.module.ty(ty), Type::Metadata | Type::Token | Type::X86Amx);
        require(
            !is_special(&signature.ret) && !signature.params.iter().any(is_special),
            "only an intrinsic can take or return `metadata`, `token` or `x86_amx`",
        )
    }
}

fn check_linkage(global: GlobalRef<'_>) -> Checked {
    let (kind, linkage) = (global.kind(), global.linkage);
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

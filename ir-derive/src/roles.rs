//! An instruction's part in control flow, and the hooks that rewrite it.

use ir_regen::__private::{Access, AccessSize, Class, Exit, Given, Instruction};
use proc_macro2::TokenStream as Tokens;
use quote::{quote, quote_spanned};
use syn::Expr;
use syn::spanned::Spanned;

use crate::walk::as_field;

pub(crate) fn implement(inst: &Instruction) -> Tokens {
    let ident = &inst.ident;
    let calls = calls(inst);
    let returns = returns(inst);
    let unwinds = unwinds(inst);
    let accesses = accesses(inst);
    let effects = inst.effects_by.iter().map(|effects| {
        let pinned = (inst.class == Class::Terminator || inst.pad).then(|| quote!(.union(__ir::Effects::PINNED)));
        quote!(#effects(self, __module) #pinned)
    });
    let fold = inst.fold.iter().filter(|_| inst.class == Class::Terminator);
    quote! {
        #[automatically_derived]
        impl __ir::Roles for #ident {
            #calls
            #returns
            #unwinds
            #accesses
            #(fn own_effects(&self, __module: &__ir::Module) -> __ir::Effects { #effects })*
            #(fn fold_successor(&self, __module: &mut __ir::Module) -> __ir::Option<__ir::Successor> {
                #fold(self, __module)
            })*
        }
    }
}

/// A derive cannot resolve types, so each field of a user's struct is asked whether it is the `CallBase`.
fn calls(inst: &Instruction) -> Tokens {
    if inst.calls {
        return quote! {
            #[inline]
            fn call_site(&self) -> __ir::Option<__ir::CallSite<'_>> { __ir::Some(call_site_of!(self)) }
            #[inline]
            fn call_site_mut(&mut self) -> __ir::Option<__ir::CallSiteMut<'_>> { __ir::Some(call_site_of!(mut self)) }
        };
    }
    if inst.builtin {
        return Tokens::new();
    }
    let (members, types): (Vec<_>, Vec<_>) = inst.fields.iter().map(|field| (&field.member, as_field(field))).unzip();
    quote! {
        #[inline]
        fn call_base(&self) -> __ir::Option<&__ir::CallBase> {
            __ir::None #(.or(#types::as_call(&self.#members)))*
        }
        #[inline]
        fn call_base_mut(&mut self) -> __ir::Option<&mut __ir::CallBase> {
            __ir::None #(.or(#types::as_call_mut(&mut self.#members)))*
        }
    }
}

fn returns(inst: &Instruction) -> Option<Tokens> {
    let Exit::Returns(Some(field)) = inst.exit else { return None };
    let member = &inst.fields[field].member;
    let ty = &inst.fields[field].ty;
    let returned = quote_spanned!(ty.span()=> <#ty as __ir::Returned>);
    Some(quote! {
        #[inline]
        fn returned(&self) -> __ir::Option<__ir::Value> { #returned::get(&self.#member) }
        fn set_returned(&mut self, __value: __ir::Option<__ir::Value>) -> __ir::bool {
            #returned::set(&mut self.#member, __value)
        }
    })
}

fn unwinds(inst: &Instruction) -> Option<Tokens> {
    let (field, earlier) = inst.fields[..=inst.unwind?].split_last()?;
    let member = &field.member;
    let ty = &field.ty;
    let earlier = earlier.iter().map(|field| &field.member);
    let edge = quote_spanned!(ty.span()=> <#ty as __ir::UnwindEdge>);
    Some(quote! {
        #[inline]
        fn unwind_index(&self) -> __ir::Option<__ir::usize> {
            #edge::is_there(&self.#member).then(|| 0 #(+ __ir::successor_count(&self.#earlier))*)
        }
    })
}

fn accesses(inst: &Instruction) -> Option<Tokens> {
    let stated = inst.accesses.iter().map(|access| stated_access(inst, access));
    (!inst.accesses.is_empty()).then(|| {
        quote! {
            fn accesses(&self, __function: __ir::FunctionRef<'_>, __visit: &mut dyn __ir::FnMut(__ir::StatedAccess)) {
                #(__visit(#stated);)*
            }
        }
    })
}

fn stated_access(inst: &Instruction, access: &Access) -> Tokens {
    // A field of the wrong type is then reported at that type.
    let through = |source: &str, method: Tokens, field: usize| {
        let (member, ty) = (&inst.fields[field].member, &inst.fields[field].ty);
        let source = syn::Ident::new(source, ty.span());
        let source = quote_spanned!(ty.span()=> <#ty as __ir::#source>);
        quote!(#source::#method(&self.#member))
    };
    let address = through("AddressSource", quote!(address), access.address);
    let kind = match (access.reads, access.writes) {
        (true, true) => quote!(ReadWrite),
        (true, false) => quote!(Read),
        (false, _) => quote!(Write),
    };
    let size = match access.size {
        AccessSize::Bytes(Given::Constant(bytes)) => quote!(__ir::StatedSize::Bytes(#bytes)),
        AccessSize::Bytes(Given::Field(field)) => through("SizeSource", quote!(size), field),
        AccessSize::TypeOf(field) => {
            let (member, ty) = (&inst.fields[field].member, &inst.fields[field].ty);
            let source = quote_spanned!(ty.span()=> <#ty as __ir::TypeSource>);
            quote!(__ir::StatedSize::Type(#source::given_type(&self.#member, __function)))
        }
    };
    let align = match access.align {
        Given::Constant(bytes) => quote!(__ir::Align::new(#bytes)),
        Given::Field(field) => through("AlignSource", quote!(align), field),
    };
    let ordering = match access.atomic {
        Given::Constant(true) => quote!(__ir::Some(__ir::AtomicOrdering::SeqCst)),
        Given::Constant(false) => quote!(__ir::None),
        Given::Field(field) => through("OrderingSource", quote!(ordering), field),
    };
    let is_volatile = match access.volatile {
        Given::Constant(is_volatile) => quote!(#is_volatile),
        Given::Field(field) => through("VolatileSource", quote!(is_volatile), field),
    };
    quote! {
        __ir::StatedAccess {
            address: #address,
            kind: __ir::Access::#kind,
            size: #size,
            align: #align,
            ordering: #ordering,
            is_volatile: #is_volatile,
        }
    }
}

/// The fields of `InstInfo` that describe roles.
pub(crate) fn info(inst: &Instruction) -> Tokens {
    let exit = match inst.exit {
        Exit::Unstated => quote!(Unstated),
        Exit::Returns(_) => quote!(Returns),
        Exit::NoReturn => quote!(NoReturn),
    };
    let [expand, glue] = [&inst.expand, &inst.glue].map(|hook| hook.as_ref().map_or(quote!(__ir::None), rewriter));
    quote!(exit: __ir::Exit::#exit, expand: #expand, glue: #glue)
}

fn rewriter(hook: &Expr) -> Tokens {
    quote_spanned! {hook.span()=>
        __ir::Some(|__inst, __builder| __ir::HookResult::value(#hook(__ir::own_struct::<Self>(__inst), __builder)))
    }
}

/// Rules that depend on the fields' types, which only the compiler can resolve.
pub(crate) fn assertions(inst: &Instruction) -> Tokens {
    if inst.builtin {
        return Tokens::new();
    }
    let returns = matches!(inst.exit, Exit::Returns(_));
    let shapes = inst.fields.iter().map(as_field);
    let shapes: Vec<_> = shapes.map(|field| quote!(#field::SHAPE)).collect();
    let mut rules = Vec::new();
    for (index, (field, shape)) in inst.fields.iter().zip(&shapes).enumerate() {
        let mut require = |holds: Tokens, message: &str| rules.push((field.ty.span(), holds, message.to_owned()));
        let is_call = quote!(__ir::is_call(&#shape));
        let earlier = &shapes[..index];
        require(
            quote!(#is_call || !__ir::holds_call(&#shape)),
            "a `CallBase` counts only as a field of the instruction itself; move it there",
        );
        require(
            quote!(!(#is_call && (false #(|| #earlier.may_hold(__ir::Role::Value))*))),
            "the callee is a call's first operand: have one `CallBase`, before the other operands",
        );
        if !matches!(inst.result, ir_regen::__private::ResultRule::Unstated) {
            require(quote!(!#is_call), "a call has the result of its callee; remove `result`");
        }
        if field.stated_type.is_some() {
            require(quote!(!#is_call), "a call's signature gives the types of its operands; remove `ty`");
        }
        if returns {
            require(quote!(!#is_call), "an instruction either calls or `returns`; define one for each");
        }
        if inst.exit != Exit::Unstated {
            require(
                quote!(!#shape.may_hold(__ir::Role::Successor)),
                "a terminator that leaves its function has no successor; remove this field, or that key",
            );
        }
    }
    if let Some(glue) = inst.glue.as_ref().filter(|_| !returns) {
        let message = "`glue` goes around a call or a return; write `expand`, or add a `CallBase` or `returns`";
        rules.push((glue.span(), quote!(false #(|| __ir::is_call(&#shapes))*), message.to_owned()));
    }
    let assertion = |(span, holds, message)| quote_spanned!(span=> const _: () = __ir::assert!(#holds, #message););
    rules.into_iter().map(assertion).collect()
}

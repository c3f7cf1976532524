//! `derive(OpCode)`: all that follows from the `#[inst(...)]` annotation.

use ir_regen::__private::{Class, Field, FieldRole, Instruction, Layout, Origin, ResultRule};
use proc_macro2::TokenStream as Tokens;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::DeriveInput;
use syn::spanned::Spanned;

use crate::walk::{as_field, match_self};
use crate::{field, roles, rules};

pub(crate) fn derive(input: &DeriveInput) -> syn::Result<Tokens> {
    let origin = if crate::is_core() { Origin::Core } else { Origin::User };
    let (inst, mistakes) = Instruction::parse(input, origin);
    let mistakes = mistakes.map(syn::Error::into_compile_error);
    let Some(mut inst) = inst else { return Ok(quote!(#mistakes)) };
    let syntax = crate::syntax::implement(&inst).or_else(|mistakes| {
        inst.syntax = None;
        crate::syntax::implement(&inst).map(|stand_in| [mistakes.into_compile_error(), stand_in].into_iter().collect())
    })?;
    let layout = Layout::ignoring_mistakes(input);
    let ident = &inst.ident;
    let info = info(&inst, &layout);
    let hooks = hooks(&inst);
    let flags = flags(&inst);
    let to_data = match_self(&layout, |_, variant| field::to_data(variant));
    let from_data = field::from_data(&layout.variants[0]);
    let assertions = assertions(&inst);
    let constructors = constructors(&inst);
    let roles = roles::implement(&inst);
    let stated_checks = stated_checks(&inst);
    let matching = matching(&inst);
    let variant = variant(&inst);
    Ok(quote! {
        #mistakes
        #[automatically_derived]
        impl __ir::OpCode for #ident {
            #hooks
            #flags
        }
        #[automatically_derived]
        impl __ir::Described for #ident {
            const INFO: &'static __ir::InstInfo = &#info;
            fn fields_to_data(&self) -> __ir::Vec<__ir::Data> { #to_data }
            fn fields_from_data(__fields: __ir::Vec<__ir::Data>) -> __ir::Option<Self> { #from_data }
            #[inline]
            fn check_stated(&self, __function: __ir::FunctionRef<'_>) -> __ir::Result<(), __ir::TypeError> {
                #stated_checks
            }
        }
        #roles
        #variant
        #syntax
        #constructors
        #matching
        #assertions
    })
}

fn info(inst: &Instruction, layout: &Layout) -> Tokens {
    let Instruction { mnemonic, commutative, pad, .. } = inst;
    let class = match inst.class {
        Class::Unary => quote!(Unary),
        Class::Arithmetic => quote!(Binary(__ir::BinaryKind::Arithmetic)),
        Class::Bitwise => quote!(Binary(__ir::BinaryKind::Bitwise)),
        Class::Cast => quote!(Cast),
        Class::Compare => quote!(Compare),
        Class::Memory => quote!(Memory),
        Class::Vector => quote!(Vector),
        Class::Aggregate => quote!(Aggregate),
        Class::Terminator => quote!(Terminator),
        Class::Other => quote!(Other),
    };
    let effects = inst.effects.iter().map(|effect| format_ident!("{}", effect.to_uppercase()));
    let fields = field::shapes(&layout.variants[0]);
    let roles = roles::info(inst);
    quote! {
        __ir::InstInfo {
            mnemonic: #mnemonic,
            class: __ir::Class::#class,
            commutative: #commutative,
            pad: #pad,
            #roles,
            effects: __ir::Effects::empty() #(.union(__ir::Effects::#effects))*,
            fields: #fields,
            rust_type: __ir::RustType::of::<Self>,
            rust_name: __ir::type_name::<Self>,
            from_data: __ir::inst_from_data::<Self>,
            parse: __ir::parse_inst::<Self>,
            print: __ir::print_inst::<Self>,
        }
    }
}

/// The methods that the annotation answers, or hands to a function of the user's.
fn hooks(inst: &Instruction) -> Tokens {
    let result = match &inst.result {
        ResultRule::Unstated => quote!(__ir::unstated_result(self, __function)),
        ResultRule::Named(name) => {
            let name = format_ident!("{}", name.to_uppercase());
            quote!(__ir::Ok(__ir::ResultType::Known(__ir::TypeId::#name)))
        }
        ResultRule::TypeOf(member) => {
            quote_spanned!(member.span()=> __ir::Ok(__ir::ResultType::Known(__ir::TypeSource::given_type(&self.#member, __function))))
        }
        ResultRule::FirstOperand => quote!(__ir::type_of_first_operand(self, __function)),
        ResultRule::ComputedBy(function) => quote!(#function(self, __function)),
    };
    // A built-in instruction, like any of the binary class, states what its format implies.
    let implied = if inst.builtin || inst.class.is_binary() { Vec::new() } else { crate::syntax::shared_types(inst) };
    let implied = rules::shared_type_checks(&inst.fields, &implied);
    let fold = inst.fold.iter().filter(|_| inst.class != Class::Terminator);
    quote! {
        #(fn fold(&self, __module: &mut __ir::Module) -> __ir::Option<__ir::Value> { #fold(self, __module) })*
        #[inline]
        fn result_type(&self, __function: __ir::FunctionRef<'_>) -> __ir::Result<__ir::ResultType, __ir::TypeError> {
            #result
        }
        fn check(&self, __function: __ir::FunctionRef<'_>) -> __ir::Result<(), __ir::TypeError> {
            #implied
            __ir::Described::check_stated(self, __function)
        }
    }
}

/// The user's own function comes last, and so can rely on the rest.
fn stated_checks(inst: &Instruction) -> Tokens {
    let same_types = inst.class.is_binary().then(|| quote!(__ir::check_binary(self, __function)?;));
    let types = rules::checks(&inst.fields, &inst.type_rules);
    let check = inst.check.as_ref().map_or(quote!(__ir::Ok(())), |check| quote!(#check(self, __function)));
    quote! {
        __ir::check_roles(self, __function)?;
        #same_types
        #types
        #check
    }
}

fn flags(inst: &Instruction) -> Tokens {
    let flags = inst.fields.iter().filter(|field| matches!(field.role, FieldRole::Flags));
    let (members, types): (Vec<_>, Vec<_>) = flags.map(|field| (&field.member, field::as_flags(field))).unzip();
    quote! {
        fn clear_flags(&mut self) {
            #(self.#members = #types::NONE;)*
        }
        fn intersect_flags(&mut self, __other: &Self) {
            #(#types::intersect(&mut self.#members, &__other.#members);)*
        }
    }
}

/// Rules that depend on the fields' types, which only the compiler can resolve.
fn assertions(inst: &Instruction) -> Tokens {
    let ident = &inst.ident;
    let operands = match inst.class {
        Class::Arithmetic | Class::Bitwise => Some((
            2usize,
            "`class = binary` needs exactly two operands: give this struct two `Value` fields, or another class",
        )),
        Class::Unary | Class::Cast => {
            Some((1, "this class needs exactly one operand: give this struct one `Value` field, or another class"))
        }
        _ => None,
    };
    let mut assertions: Vec<_> = operands
        .into_iter()
        .map(|(count, message)| {
            quote_spanned! {inst.class_span=>
                const _: () = __ir::assert!(__ir::has_operands(<#ident as __ir::Described>::INFO, #count), #message);
            }
        })
        .collect();
    for field in &inst.fields {
        let shape = as_field(field);
        let mut forbid = |role: Tokens, message: &str| {
            assertions.push(quote_spanned! {field.ty.span()=>
                const _: () = __ir::assert!(!#shape::SHAPE.may_hold(__ir::Role::#role), #message);
            });
        };
        if inst.class != Class::Terminator {
            forbid(
                quote!(Successor),
                "only a terminator has successors: add `class = terminator`, or remove this field",
            );
        }
        if !inst.builtin {
            forbid(
                quote!(Incoming),
                "only `phi` has incoming blocks: use `Successor` for a block that control goes to",
            );
        }
    }
    assertions.into_iter().chain([roles::assertions(inst), rules::assertions(inst)]).collect()
}

/// Each required field against its pattern, with the fields after it as the rest of the match.
fn matching(inst: &Instruction) -> Tokens {
    let ident = &inst.ident;
    let fields = Vec::from_iter(inst.required_fields());
    let patterns: Vec<_> = (0..fields.len()).map(|index| format_ident!("__Pattern{index}")).collect();
    let types = fields.iter().map(|field| &field.ty);
    let body = fields.iter().enumerate().rev().fold(quote!(__rest()), |rest, (index, field)| {
        let index = syn::Index::from(index);
        let member = &field.member;
        match inst.commutative {
            true => quote!(__ir::match_swapped(&__patterns.#index, __function, &self.#member, __swap, &mut || #rest)),
            false => quote!(__ir::Pattern::try_match(&__patterns.#index, __function, &self.#member, &mut || #rest)),
        }
    });
    quote! {
        #[automatically_derived]
        #[allow(private_bounds)]
        impl<#(#patterns: __ir::Pattern<#types>),*> __ir::MatchRequired<(#(#patterns,)*)> for #ident {
            #[inline]
            fn match_required(
                &self,
                __patterns: &(#(#patterns,)*),
                __function: __ir::FunctionRef<'_>,
                __swap: __ir::Option<__ir::Swap>,
                __rest: &mut dyn __ir::FnMut() -> __ir::bool,
            ) -> __ir::bool {
                #body
            }
        }
    }
}

/// Built-in structs are `non_exhaustive`, so they get `new` and setters. A user's struct keeps those
/// names free, and gets a hidden constructor for generated builder methods.
fn constructors(inst: &Instruction) -> Tokens {
    let ident = &inst.ident;
    let members = inst.fields.iter().map(|field| &field.member);
    // In a user's struct, a field's own name could be that of a constant in scope, or `module`.
    let parameter =
        |field: &Field| if inst.builtin { field.parameter() } else { format_ident!("__given_{}", field.parameter()) };
    let values =
        inst.fields.iter().map(|field| field::default(field).unwrap_or_else(|| parameter(field).into_token_stream()));
    let built = quote!(Self { #(#members: #values),* });
    let (names, types): (Vec<_>, Vec<_>) = inst.required_fields().map(|field| (parameter(field), &field.ty)).unzip();
    if !inst.builtin {
        let given: Vec<_> = (0..names.len()).map(|index| format_ident!("__Given{index}")).collect();
        return quote! {
            #[automatically_derived]
            #[allow(private_bounds)]
            impl<#(#given: __ir::IntoField<#types>),*> __ir::FromRequired<(#(#given,)*)> for #ident {
                #[track_caller]
                fn from_required((#(#names,)*): (#(#given,)*), __module: &mut __ir::Module) -> Self {
                    #(let #names = __ir::IntoField::<#types>::into_field(#names, __module);)*
                    #built
                }
            }
        };
    }
    let setters = inst.fields.iter().filter(|field| !field.is_required()).map(|field| {
        let name = field.parameter();
        let ty = &field.ty;
        let setter = format_ident!("with_{}", field.name);
        let doc = format!("Sets [`{name}`](Self::{name}).");
        quote! {
            #[doc = #doc]
            #[must_use]
            pub fn #setter(mut self, #name: impl Into<#ty>) -> Self {
                self.#name = #name.into();
                self
            }
        }
    });
    quote! {
        impl #ident {
            /// The instruction with these fields, and defaults for the others.
            #[inline]
            #[allow(clippy::new_without_default)]
            pub fn new(#(#names: #types),*) -> Self { #built }
            #(#setters)*
        }
    }
}

/// How the struct is stored in an `Inst`: in the variant of its name, or for a user's in `Inst::Custom`.
fn variant(inst: &Instruction) -> Tokens {
    let ident = &inst.ident;
    if !inst.builtin {
        return quote!(impl __ir::Variant for #ident { const OPCODE: __ir::Opcode = __ir::custom_opcode::<Self>(); });
    }
    let stored = if inst.boxed { quote!(Box::new(self)) } else { quote!(self) };
    quote! {
        impl __ir::Variant for #ident {
            const OPCODE: __ir::Opcode = __ir::Opcode::#ident;
            #[inline(always)]
            fn wrap(self) -> __ir::Inst { __ir::Inst::#ident(#stored) }
            #[inline]
            fn peek(inst: &__ir::Inst) -> Option<&Self> {
                if let __ir::Inst::#ident(inst) = inst { Some(inst) } else { None }
            }
        }
    }
}

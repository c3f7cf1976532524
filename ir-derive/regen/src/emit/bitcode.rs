//! The bitcode records of ir-core's regular instructions, from the `bitcode` key of their annotations.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, ExprLit, Ident, Lit};

use crate::model::{Field, FieldRole, Instruction};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Unary,
    Binary,
    FloatBinary,
    Cast,
    Operands,
}

struct Regular<'i> {
    ident: &'i Ident,
    form: Form,
    number: Literal,
    /// The fields that are no flags.
    operands: Vec<Ident>,
    /// In the order of their bits: a single flag comes before a set.
    flags: Vec<Ident>,
}

impl<'i> Regular<'i> {
    fn parse(inst: &'i Instruction, record: &Expr) -> syn::Result<Self> {
        let forms = "write `unary(N)`, `binary(N)`, `float_binary(N)`, `cast(N)` or `operands(N)`";
        let mistake = || syn::Error::new_spanned(record, forms);
        let Expr::Call(call) = record else { return Err(mistake()) };
        let [Expr::Lit(ExprLit { lit: Lit::Int(number), .. })] = call.args.iter().collect::<Vec<_>>()[..] else {
            return Err(mistake());
        };
        let form = match call.func.to_token_stream().to_string().as_str() {
            "unary" => Form::Unary,
            "binary" => Form::Binary,
            "float_binary" => Form::FloatBinary,
            "cast" => Form::Cast,
            "operands" => Form::Operands,
            _ => return Err(mistake()),
        };
        let (mut flags, operands): (Vec<_>, Vec<_>) =
            inst.fields.iter().partition(|field| matches!(field.role, FieldRole::Flags) && form != Form::Operands);
        flags.sort_by_key(|field| field.ty.to_token_stream().to_string() != "bool");
        let [operands, flags] = [operands, flags].map(|fields| fields.into_iter().map(Field::parameter).collect());
        Ok(Self { ident: &inst.ident, form, number: number.token(), operands, flags })
    }

    /// The arm that makes its record. It names every field, so one that the form has no place for does not compile.
    fn to_record(&self) -> TokenStream {
        let Self { ident, number, operands, flags, .. } = self;
        let bits = match flags.split_last() {
            None => quote!(0),
            Some((last, before)) => {
                let with = |above, flag| quote!((#above) << 1 | #flag.encode());
                before.iter().rev().fold(quote!(#last.encode()), with)
            }
        };
        let record = match self.form {
            Form::Unary => quote!(Unary { operation: #number, #(#operands,)* flags: #bits }),
            Form::Binary | Form::FloatBinary => quote!(Binary { operation: #number, #(#operands,)* flags: #bits }),
            Form::Cast => quote!(Cast { operation: #number, #(#operands,)* flags: #bits }),
            Form::Operands => quote!(Operands { code: #number }),
        };
        if self.form == Form::Operands {
            return quote!(Inst::#ident(_) => InstRecord::#record,);
        }
        quote!(&Inst::#ident(#ident { #(#operands,)* #(#flags,)* }) => InstRecord::#record,)
    }

    /// The arm that makes the instruction of `operation`, `flags` and the operands.
    fn reading_arm(&self) -> TokenStream {
        let Self { ident, number, operands, flags, .. } = self;
        let values = (0..flags.len()).map(|index| {
            let shift = Literal::usize_unsuffixed(index);
            let bits = if index == 0 { quote!(flags) } else { quote!(flags >> #shift) };
            if index + 1 == flags.len() { bits } else { quote!(#bits & 1) }
        });
        let guard = flags.is_empty().then(|| quote!(if flags == 0));
        quote!(#number #guard => Inst::#ident(#ident { #(#operands,)* #(#flags: Encoded::decode(#values)?,)* }),)
    }
}

pub(crate) fn file(insts: &[Instruction]) -> syn::Result<TokenStream> {
    let regular = insts.iter().filter_map(|inst| Some(Regular::parse(inst, inst.bitcode.as_ref()?)));
    let regular = regular.collect::<syn::Result<Vec<_>>>()?;
    let irregular: Vec<_> = insts.iter().filter(|inst| inst.bitcode.is_none()).map(|inst| &inst.ident).collect();
    let of_form = |form| regular.iter().filter(move |inst| inst.form == form);
    let to_records = regular.iter().map(Regular::to_record);
    let decoders = [
        (Form::Unary, quote!(unary), quote!(value: Value)),
        (Form::Binary, quote!(binary), quote!(lhs: Value, rhs: Value)),
        (Form::FloatBinary, quote!(float_binary), quote!(lhs: Value, rhs: Value)),
        (Form::Cast, quote!(cast), quote!(value: Value, to: TypeId)),
    ];
    let decoders = decoders.map(|(form, name, operands)| {
        let arms = of_form(form).map(Regular::reading_arm);
        quote! {
            #[inline(always)]
            pub fn #name(operation: u64, #operands, flags: u64) -> Option<Inst> {
                Some(match operation { #(#arms)* _ => return None })
            }
        }
    });
    let listed = of_form(Form::Operands).map(
        |Regular { ident, number, operands, .. }| quote!(#number => Inst::#ident(#ident { #(#operands: next()?),* }),),
    );
    Ok(quote! {
        use super::encoding::Encoded;
        use crate::inst::*;
        use crate::ir::{TypeId, Value};

        /// An instruction, by the form of its record.
        pub enum InstRecord<'i> {
            Unary { operation: u64, value: Value, flags: u64 },
            Binary { operation: u64, lhs: Value, rhs: Value, flags: u64 },
            Cast { operation: u64, value: Value, to: TypeId, flags: u64 },
            /// Each operand, with its type.
            Operands { code: u32 },
            Irregular(Irregular<'i>),
        }

        /// An instruction whose annotation names no record.
        pub enum Irregular<'i> {
            #(#irregular(&'i #irregular),)*
            Custom,
        }

        #[inline(always)]
        pub fn record_of(inst: &Inst) -> InstRecord<'_> {
            match inst {
                #(#to_records)*
                #(Inst::#irregular(inst) => InstRecord::Irregular(Irregular::#irregular(inst)),)*
                Inst::Custom(_) => InstRecord::Irregular(Irregular::Custom),
            }
        }

        #(#decoders)*

        /// The instruction whose record has this code and lists its operands, if there is one.
        pub fn from_operands<E>(code: u32, mut next: impl FnMut() -> Result<Value, E>) -> Result<Option<Inst>, E> {
            Ok(Some(match code { #(#listed)* _ => return Ok(None) }))
        }
    })
}

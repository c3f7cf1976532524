//! The reference page of an instruction set.

use quote::ToTokens;

use super::{NOTICE, summary};
use crate::model::{FieldRole, Instruction, ResultRule};

pub(crate) fn page(title: &str, insts: &[Instruction]) -> String {
    let mut page = format!("<!-- {NOTICE} -->\n\n# {title}\n\n");
    page += "| Mnemonic | Struct | Class | Effects | Result type |\n|---|---|---|---|---|\n";
    for inst in insts {
        let commutative = if inst.commutative { ", commutative" } else { "" };
        let (name, ident, class) = (&inst.mnemonic, &inst.ident, inst.class.name());
        let anchor = name.replace('.', "").to_lowercase();
        page += &format!(
            "| [`{name}`](#{anchor}) | `{ident}` | {class}{commutative} | {} | {} |\n",
            effects(inst),
            result(inst)
        );
    }
    for inst in insts {
        page += &format!("\n## `{}`\n\n{}\n", inst.mnemonic, summary(&inst.docs));
        if !inst.fields.is_empty() {
            page += "\n| Field | Type | Use | Meaning |\n|---|---|---|---|\n";
        }
        for field in &inst.fields {
            let role = match field.role {
                FieldRole::Required => "required",
                FieldRole::Defaulted(_) => "optional",
                FieldRole::Flags => "poison flag",
            };
            let ty = field.ty.to_token_stream().to_string().replace(' ', "").replace(',', ", ");
            page += &format!("| `{}` | `{ty}` | {role} | {} |\n", field.name, summary(&field.docs).replace('|', "\\|"));
        }
    }
    page
}

fn effects(inst: &Instruction) -> String {
    match (&inst.effects_by, inst.effects.is_empty()) {
        (Some(_), _) => "by instance".into(),
        (None, true) => "none".into(),
        (None, false) => inst.effects.join(", "),
    }
}

fn result(inst: &Instruction) -> String {
    match &inst.result {
        ResultRule::Named(name) => format!("`{name}`"),
        ResultRule::TypeOf(member) => format!("from `{}`", member.to_token_stream()),
        ResultRule::FirstOperand => "as the operands".into(),
        ResultRule::ComputedBy(_) => "computed".into(),
    }
}

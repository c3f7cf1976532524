//! The reference page of an instruction set.

use std::collections::HashMap;

use quote::ToTokens;

use super::NOTICE;
use crate::model::{Exit, Field, FieldRole, Instruction, ResultRule};

pub(crate) fn page(title: &str, insts: &[Instruction]) -> String {
    let mut page = format!("<!-- {NOTICE} -->\n\n# {title}\n\n");
    page += "| Mnemonic | Struct | Class | Effects | Result type |\n|---|---|---|---|---|\n";
    let mut anchors: HashMap<String, usize> = HashMap::new();
    for inst in insts {
        let commutative = if inst.commutative { ", commutative" } else { "" };
        let name = &inst.mnemonic;
        let ident = &inst.ident;
        let class = inst.class.name();
        // Renderers number the headings that come to the same anchor.
        let mut anchor = name.replace('.', "").to_lowercase();
        let earlier = *anchors.entry(anchor.clone()).and_modify(|count| *count += 1).or_default();
        if earlier > 0 {
            anchor += &format!("-{earlier}");
        }
        page += &format!(
            "| [`{name}`](#{anchor}) | `{ident}` | {class}{commutative}{} | {} | {} |\n",
            roles(inst),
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
            let rule = field.stated_type.as_ref().map(|rule| format!(": `{}`", compact(rule))).unwrap_or_default();
            let ty = compact(&field.ty);
            let meaning = summary(&field.docs).replace('|', "\\|");
            let unwinds = if field.unwind.is_some() { ", unwinds" } else { "" };
            page += &format!("| `{}` | `{ty}`{rule} | {role}{unwinds} | {meaning} |\n", field.name);
        }
    }
    page
}

fn compact(code: &impl ToTokens) -> String {
    code.to_token_stream().to_string().replace(' ', "").replace(',', ", ")
}

/// The generator resolves no types, so the page misses a `CallBase` under another name. The derive does not.
fn calls(inst: &Instruction) -> bool {
    let is_call = |field: &Field| compact(&field.ty).split([':', '<', '>']).any(|word| word == "CallBase");
    inst.calls || inst.fields.iter().any(is_call)
}

fn roles(inst: &Instruction) -> String {
    let exit = match inst.exit {
        Exit::Unstated => "",
        Exit::Returns(_) => ", returns",
        Exit::NoReturn => ", never returns",
    };
    format!("{}{exit}", if calls(inst) { ", calls" } else { "" })
}

/// The first paragraph of a doc comment, as one line that opens no Markdown or HTML construct.
fn summary(docs: &[String]) -> String {
    let lines = docs.iter().flat_map(|doc| doc.split('\n').map(move |line| (line.trim(), doc.contains('\n'))));
    let lines = lines.map(|(line, in_block)| line.strip_prefix('*').filter(|_| in_block).map_or(line, str::trim));
    let is_prose = |line: &&str| !line.is_empty() && !line.starts_with("```") && !line.starts_with("~~~");
    let text = lines.skip_while(|line| line.is_empty()).take_while(is_prose).collect::<Vec<_>>().join(" ");
    let mut safe = String::from(if text.starts_with(['#', '>']) { "\\" } else { "" });
    let parts: Vec<&str> = text.split('`').collect();
    for (index, part) in parts.iter().enumerate() {
        safe += &match (index % 2 == 1, index + 1 < parts.len()) {
            (true, true) => format!("`{part}`"),
            (unclosed, _) => format!("{}{}", if unclosed { "\\`" } else { "" }, part.replace('<', "&lt;")),
        };
    }
    safe
}

fn effects(inst: &Instruction) -> String {
    match (&inst.effects_by, inst.effects.is_empty()) {
        (Some(_), _) => "by instance".into(),
        (None, true) if calls(inst) => "the call's".into(),
        (None, false) if calls(inst) => format!("the call's, {}", inst.effects.join(", ")),
        (None, true) => "none".into(),
        (None, false) => inst.effects.join(", "),
    }
}

fn result(inst: &Instruction) -> String {
    match &inst.result {
        ResultRule::Unstated if calls(inst) => "the call's".into(),
        ResultRule::Unstated => "`void`".into(),
        ResultRule::Named(name) => format!("`{name}`"),
        ResultRule::TypeOf(member) => format!("from `{}`", member.to_token_stream()),
        ResultRule::FirstOperand => "as the operands".into(),
        ResultRule::ComputedBy(_) => "computed".into(),
    }
}

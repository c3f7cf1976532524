//! ir-core's typed debug info, from its tables of debug nodes and of DWARF's keywords. The output is rows for two
//! macros, with the names and types that a macro cannot work out.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Item;

use super::NOTICE;

/// The text of `tokens`, with no spaces.
fn compact(tokens: &[TokenTree]) -> String {
    tokens.iter().map(ToString::to_string).collect::<String>().replace([' ', '\n'], "")
}

fn split(tokens: &[TokenTree], separator: char) -> impl Iterator<Item = &[TokenTree]> {
    let is_separator =
        move |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == separator);
    tokens.split(is_separator).filter(|part| !part.is_empty())
}

/// Each `HEAD { BODY }` in a run of them.
fn sections(tokens: impl IntoIterator<Item = TokenTree>) -> Vec<(Vec<TokenTree>, Vec<TokenTree>)> {
    let (mut sections, mut head) = (Vec::new(), Vec::new());
    for token in tokens {
        match token {
            TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => {
                sections.push((std::mem::take(&mut head), body.stream().into_iter().collect()));
            }
            other => head.push(other),
        }
    }
    sections
}

fn macro_input(file: &syn::File) -> Result<TokenStream, String> {
    let table = file.items.iter().find_map(|item| if let Item::Macro(table) = item { Some(table) } else { None });
    Ok(table.ok_or("it has no table")?.mac.tokens.clone())
}

/// `FwdDecl` gives `fwd_decl`, and `LValueReference` `l_value_reference`. A word with `_` keeps its parts.
fn snake_case(word: &str) -> String {
    let letters = Vec::from_iter(word.chars());
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let follows = |test: fn(&char) -> bool| index > 0 && test(&letters[index - 1]);
        let starts_word = follows(char::is_ascii_lowercase)
            || follows(char::is_ascii_uppercase) && letters.get(index + 1).is_some_and(char::is_ascii_lowercase);
        if letter.is_ascii_uppercase() && starts_word && !word.contains('_') {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

fn inside<'t>(text: &'t str, start: &str, end: &str) -> Option<&'t str> {
    text.strip_prefix(start)?.strip_suffix(end)
}

#[derive(Default)]
struct Table {
    /// The table's `const`s.
    aliases: HashMap<String, String>,
    /// For each key and kind, what the text calls it.
    key_names: HashMap<String, String>,
    kind_names: HashMap<String, String>,
    /// The vocabularies that fields have: each with whether it is a set of flags.
    vocabularies: BTreeSet<(String, bool)>,
}

impl Table {
    /// The id type for a `Kinds`.
    fn node_type(&self, kinds: &str) -> String {
        let only = inside(kinds, "Kinds::of(&[MdKind::", "])").and_then(|kind| self.kind_names.get(kind));
        match kinds {
            "Kinds::TYPES" => "DIType".into(),
            "Kinds::SCOPES" => "DIScope".into(),
            "LOCAL_SCOPES" => "DILocalScope".into(),
            _ => only.cloned().unwrap_or("MdId".into()),
        }
    }

    /// `SHAPE(TYPE) -> READER(TYPE)`, as `debug_nodes!` takes it. `None` for a field that has no typed form.
    fn signature(&mut self, ty: &str, absent: &str) -> Result<Option<String>, String> {
        let reader = if absent == "Unset" || absent.starts_with("Unless") { "optional" } else { "defaulted" };
        let plain = |ty: &str, reader: &str| format!("plain({ty}) -> {reader}({ty})");
        let node = |ty: String| match absent.starts_with("NonNull") {
            true => format!("into({ty}) -> optional({ty})"),
            false => format!("into(Option<{ty}>) -> optional({ty})"),
        };
        let (constructor, argument) = ty.strip_suffix(')').and_then(|ty| ty.split_once('(')).unwrap_or((ty, ""));
        Ok(Some(match (constructor, argument) {
            ("U16" | "U32" | "U64" | "I32" | "I64", _) => plain(&ty.to_lowercase(), reader),
            ("Unsigned", "7" | "0xff") => plain("u8", reader),
            ("Bool", _) => plain("bool", reader),
            ("AnyInteger", _) => plain("i128", "optional"),
            ("Size", _) => plain("u64", "optional"),
            ("Bound", _) => plain("i64", "optional"),
            ("Text", _) => format!("text(()) -> {reader}(Name<'_>)"),
            ("Word" | "Flags", vocabulary) => {
                let vocabulary = vocabulary.trim_start_matches("Vocabulary::");
                self.vocabularies.insert((vocabulary.into(), constructor == "Flags"));
                plain(&type_name(vocabulary, constructor == "Flags"), reader)
            }
            ("Metadata", _) => "into(MdValue) -> optional(MdValue)".into(),
            ("TUPLE", _) => "list(MdId) -> listed(MdId)".into(),
            ("Node", kinds) => node(self.node_type(kinds)),
            // `null` is `void`.
            ("List", "Kinds::TYPES") => "slots(Option<DIType>) -> listed(Option<DIType>)".into(),
            ("List", kinds) => format!("list({0}) -> listed({0})", self.node_type(kinds)),
            ("Operands", _) => return Ok(None),
            _ => match self.aliases.get(ty).cloned() {
                Some(meaning) => return self.signature(&meaning, absent),
                None => return Err(format!("`{ty}` has no Rust type; give it one in {}", file!())),
            },
        }))
    }

    fn node(&mut self, head: &[TokenTree], rows: &[TokenTree]) -> Result<String, String> {
        let kind = head[0].to_string();
        let category = head.get(4).map(ToString::to_string).unwrap_or_default();
        let locals = self.aliases.get("LOCAL_SCOPES").ok_or("it has no `LOCAL_SCOPES`")?;
        let sets = match category.as_str() {
            "Type" => "DIType DIScope",
            "Scope" if locals.split([':', ',', ']']).any(|local| local == kind) => "DILocalScope DIScope",
            "Scope" => "DIScope",
            _ => "",
        };
        let mut required = Vec::new();
        let mut methods = String::new();
        let mut alternatives = Vec::new();
        for row in split(rows, ';') {
            let columns: Vec<_> = split(row, ',').map(compact).collect();
            let [first, absent, printed, ..] = &columns[..] else { return Err(format!("a row of `{kind}` is short")) };
            let (key, ty) = first.split_once(':').ok_or(format!("`{first}` has no type"))?;
            let key = key.split_once('=').map_or(key, |(key, name)| {
                self.key_names.insert(key.into(), name.into());
                key
            });
            // Older forms are only read.
            let Some(signature) = self.signature(ty, absent)?.filter(|_| printed != "Never") else { continue };
            let method = if key == "Type" { "ty".into() } else { snake_case(key) };
            let name = self.key_names.get(key).ok_or(format!("the key `{key}` has no name"))?;
            writeln!(methods, "        {method}({key}, {name}): {signature};").expect("a string grows");
            // Of two fields that stand for each other, the constructor takes the first.
            let alternative = inside(absent, "Unless(MdKey::", ")");
            if absent == "Required"
                || absent.starts_with("NonNull")
                || alternative.is_some() && !alternatives.contains(&key.to_owned())
            {
                required.push(format!("{method}: {}", signature.split(" ->").next().unwrap_or_default()));
            }
            alternatives.extend(alternative.map(str::to_owned));
        }
        let name = &self.kind_names[&kind];
        let required = required.join(", ");
        Ok(format!("    {name} = {kind} [{sets}] new({required}) {{\n{methods}    }}\n"))
    }
}

/// Some vocabularies have a name that says too little outside their table.
fn type_name(vocabulary: &str, is_flags: bool) -> String {
    match vocabulary {
        _ if is_flags => format!("DI{vocabulary}s"),
        "Checksum" | "Emission" | "NameTable" | "Macinfo" => format!("{vocabulary}Kind"),
        _ => vocabulary.into(),
    }
}

pub(crate) fn file(nodes: &syn::File, keywords: &syn::File) -> Result<String, String> {
    let mut table = Table::default();
    for item in &nodes.items {
        if let Item::Const(alias) = item {
            table.aliases.insert(alias.ident.to_string(), compact(&Vec::from_iter(alias.expr.to_token_stream())));
        }
    }
    let mut kinds = sections(macro_input(nodes)?);
    for (_, keys) in kinds.extract_if(.., |(head, _)| compact(head) == "keys") {
        let keys = split(&keys, ',').map(compact);
        table.key_names.extend(keys.filter_map(|key| key.split_once('=').map(|(key, name)| (key.into(), name.into()))));
    }
    kinds.retain(|(head, _)| head.len() > 2 && head[0].to_string() != "Tuple");
    table.kind_names =
        kinds.iter().map(|(head, _)| (head[0].to_string(), head[2].to_string().replace('"', ""))).collect();

    let mut code = format!(
        "// {}\n\nuse super::macros::*;\n\ndebug_nodes! {{\n",
        NOTICE.replace("`#[inst]` annotations", "tables in spec")
    );
    for (head, rows) in &kinds {
        code += &table.node(head, rows)?;
    }
    code += "}\n\ndebug_keywords! {\n";
    for (head, releases) in sections(macro_input(keywords)?) {
        let vocabulary = head[0].to_string();
        let Some(&(_, is_flags)) = table.vocabularies.iter().find(|(used, _)| *used == vocabulary) else { continue };
        let form = if is_flags { "flags" } else { "word" };
        code += &format!("    {form} {} = {vocabulary}, {} {{\n", type_name(&vocabulary, is_flags), head[2]);
        for (_, words) in sections(releases) {
            for word in split(&words, ',') {
                let text = word[0].to_string();
                let number = compact(word.get(2..).unwrap_or_default());
                // Names of languages, such as `ObjC`, are one word.
                let constant = if vocabulary.starts_with("Language") { text.clone() } else { snake_case(&text) };
                code += &format!("        {} = {number}, {text:?};\n", constant.to_uppercase());
            }
        }
        code += "    }\n";
    }
    Ok(code + "}\n")
}

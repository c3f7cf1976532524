//! A module as LLVM prints it, cut into entities and tokens. The code under test has no part in reading it.

use std::collections::{BTreeMap, HashMap, HashSet};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Token<'a> {
    Word(&'a str),
    /// The name of an [`Entity`], with its sigil.
    Reference(&'a str),
}

impl<'a> Token<'a> {
    pub fn text(self) -> &'a str {
        let (Self::Word(text) | Self::Reference(text)) = self;
        text
    }
}

pub struct Line<'a> {
    pub text: &'a str,
    /// With no commas, attribute groups spelled out, and attachments sorted by kind.
    pub tokens: Vec<Token<'a>>,
}

/// A global, a comdat, a struct type, a node, named metadata, or one of `triple`, `datalayout` and `asm`.
#[derive(Default)]
pub struct Entity<'a> {
    pub lines: Vec<Line<'a>>,
}

impl<'a> Entity<'a> {
    pub fn references(&self) -> impl Iterator<Item = &'a str> {
        self.lines.iter().flat_map(|line| &line.tokens).filter_map(|&token| match token {
            Token::Reference(name) => Some(name),
            Token::Word(_) => None,
        })
    }

    /// Whether the first line has this word.
    pub fn has(&self, word: &str) -> bool {
        self.lines[0].tokens.contains(&Token::Word(word))
    }

    pub fn is_local(&self) -> bool {
        self.has("private") || self.has("internal")
    }

    pub fn is_declaration(&self) -> bool {
        self.has("declare") || self.has("external") || self.has("extern_weak")
    }
}

pub fn is_node(name: &str) -> bool {
    name.starts_with('!') && is_numbered(name)
}

/// Whether a number stands in place of a name.
pub fn is_numbered(name: &str) -> bool {
    name[1..].bytes().all(|byte| byte.is_ascii_digit())
}

pub type Entities<'a> = BTreeMap<&'a str, Entity<'a>>;

pub fn read(text: &str) -> Entities<'_> {
    let lines: Vec<_> = text.lines().map(|line| (line, words(line))).filter(|(_, words)| !words.is_empty()).collect();
    let mut names = Names::default();
    for (_, words) in &lines {
        match words[..] {
            [name, "=", "type", ..] => _ = names.types.insert(name),
            [name, "=", "comdat", ..] => _ = names.comdats.insert(&name[1..], name),
            ["attributes", group, "=", "{", ref attributes @ .., "}"] => _ = names.groups.insert(group, attributes),
            _ => {}
        }
    }
    let mut entities = Entities::new();
    let mut rest = &lines[..];
    while let [(_, first), ..] = rest {
        let is_definition = first[0] == "define";
        let count = if is_definition { 1 + rest.iter().take_while(|(text, _)| *text != "}").count() } else { 1 };
        let own;
        (own, rest) = rest.split_at(count.min(rest.len()));
        let name = match first[0] {
            "attributes" | "source_filename" => continue,
            summary if summary.starts_with('^') => continue,
            "define" | "declare" => first.iter().find(|word| word.starts_with('@')).expect("a function has a name"),
            "target" | "module" => first[1],
            name => name,
        };
        let lines = own.iter().map(|(text, words)| Line { text, tokens: names.tokens(name, words) });
        entities.entry(name).or_default().lines.extend(lines);
    }
    entities
}

#[derive(Default)]
struct Names<'a, 'words> {
    types: HashSet<&'a str>,
    /// By the name without its sigil.
    comdats: HashMap<&'a str, &'a str>,
    groups: HashMap<&'a str, &'words [&'a str]>,
}

impl<'a> Names<'a, '_> {
    fn tokens(&self, owner: &str, words: &[&'a str]) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        for (index, &word) in words.iter().enumerate() {
            let next = words.get(index + 1).copied();
            match word.as_bytes() {
                b"," => {}
                b"comdat" if owner.starts_with('@') && next != Some("(") && next != Some(":") => {
                    let comdat = Token::Reference(self.comdats[&owner[1..]]);
                    tokens.extend([Token::Word(word), Token::Word("("), comdat, Token::Word(")")]);
                }
                [b'#', b'0'..=b'9', ..] => tokens.extend(self.tokens("", self.groups[word])),
                [b'@', ..] | [b'!', b'0'..=b'9', ..] => tokens.push(Token::Reference(word)),
                [b'$', ..] if next != Some(":") => tokens.push(Token::Reference(word)),
                [b'%', ..] if self.types.contains(word) && (!owner.starts_with('@') || is_type(words, index)) => {
                    tokens.push(Token::Reference(word));
                }
                _ => tokens.push(Token::Word(word)),
            }
        }
        if owner.starts_with('@') {
            sort_attachments(&mut tokens);
        }
        tokens
    }
}

/// Whether a word that names a struct type stands for it here, and not for a value or a block of the same name.
fn is_type(words: &[&str], index: usize) -> bool {
    let Some(&previous) = words[..index].last() else { return false };
    let next = words.get(index + 1).copied().unwrap_or(",");
    let inside_braces = words[..index].iter().rfind(|word| ["{", "}"].contains(word)) == Some(&"{");
    match (previous, next) {
        ("label" | "within" | "from" | "ptr", _) => false,
        ("alloca" | "inalloca" | "load" | "volatile" | "getelementptr" | "inbounds" | "nusw" | "nuw", _) => true,
        ("x" | "to" | "(" | "{" | "global" | "constant" | "alias" | "ifunc" | "landingpad", _) => true,
        (",", "," | ")" | "}") => inside_braces || next == ")" || words.contains(&"va_arg") || words[0] == "declare",
        (_, "(") => words[index..].iter().any(|word| word.starts_with('@')) && words[index + 2] != "ptr",
        (_, "," | ")" | "]" | "to" | "unwind" | "seq_cst" | "release" | "monotonic" | "unordered") => false,
        _ => true,
    }
}

/// LLVM prints attachments in the order in which it first met their kinds.
fn sort_attachments(tokens: &mut [Token]) {
    let is_attachment = |pair: &[Token]| matches!(pair, [Token::Word(kind), Token::Reference(node)] if kind.starts_with('!') && node.starts_with('!'));
    let Some(start) = tokens.windows(2).position(is_attachment) else { return };
    let pairs = tokens[start..].as_chunks_mut::<2>().0;
    let count = pairs.iter().take_while(|pair| is_attachment(&pair[..])).count();
    pairs[..count].sort_by_key(|[kind, _]| kind.text());
}

/// The names, numbers, strings and marks of a line, up to its comment.
pub fn words(line: &str) -> Vec<&str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-$._\\+".contains(c);
    let mut words = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() && !rest.starts_with(';') {
        let body = rest.strip_prefix(['@', '%', '$', '!', '#', '^']).unwrap_or(rest);
        let after = match body.strip_prefix('"') {
            Some(string) => string.split_once('"').map_or("", |(_, after)| after),
            None => body.trim_start_matches(is_in_name),
        };
        let length = (rest.len() - after.len()).max(rest.ceil_char_boundary(1));
        words.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    words
}

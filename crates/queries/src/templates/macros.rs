//! The macros of a project and its packages.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeSet, HashMap};

use minijinja::machinery::ast::{Macro, Stmt};
use minijinja::machinery::{Token, tokenize};

use super::explore::parse;

/// The packages of our own macros: those that replace dbt_utils', and those for when it is absent.
pub(super) const OVERRIDES: &str = "dbt_utils overrides";
pub(super) const STAND_INS: &str = "dbt_utils stand-ins";

const OWN: [(&str, &str); 3] = [
    ("dbt", include_str!("macros/dbt.jinja")),
    (OVERRIDES, include_str!("macros/overrides.jinja")),
    (STAND_INS, include_str!("macros/stand_ins.jinja")),
];

/// All templates of a project share this fuel, and more for each byte of them.
const FUEL: u64 = 10_000_000;
const FUEL_PER_BYTE: u64 = 40;

self_cell::self_cell!(
    struct Parsed {
        owner: String,
        #[covariant]
        dependent: Tree,
    }
);

type Tree<'a> = Option<Stmt<'a>>;

/// Most macros are never called, so each is parsed when it first is.
struct Definition {
    text: String,
    parsed: OnceCell<Parsed>,
}

pub(crate) struct Macros {
    packages: HashMap<String, HashMap<String, Definition>>,
    /// The adapters that have their own form of a macro.
    adapters: HashMap<String, BTreeSet<String>>,
    fuel: Cell<u64>,
}

impl Macros {
    pub(crate) fn new() -> Self {
        let mut macros = Self {
            packages: HashMap::new(),
            adapters: HashMap::new(),
            fuel: Cell::new(FUEL),
        };
        for (package, text) in OWN {
            macros.add_file(package, text);
        }
        macros
    }

    pub(crate) fn add_file(&mut self, package: &str, text: &str) {
        for block in blocks(text, "macro") {
            self.add(package, block.name, block.whole);
        }
    }

    /// The first of a name stays.
    pub(crate) fn add(&mut self, package: &str, name: &str, text: &str) {
        if let Some((adapter, name)) = name.split_once("__").filter(|parts| parts.0 != "default") {
            let adapters = self.adapters.entry(name.to_owned()).or_default();
            adapters.insert(adapter.to_owned());
        }
        let definitions = self.packages.entry(package.to_owned()).or_default();
        definitions
            .entry(name.to_owned())
            .or_insert_with(|| Definition {
                text: text.to_owned(),
                parsed: OnceCell::new(),
            });
    }

    /// A macro that cannot be parsed is an unknown one.
    pub(super) fn find(&self, package: &str, name: &str) -> Option<(&str, &Macro<'_>)> {
        let (package, definitions) = self.packages.get_key_value(package)?;
        let definition = definitions.get(name)?;
        let parse = || Parsed::new(definition.text.clone(), |text| parse(text).ok());
        let Some(Stmt::Template(tree)) = definition.parsed.get_or_init(parse).borrow_dependent()
        else {
            return None;
        };
        tree.children.iter().find_map(|child| match child {
            Stmt::Macro(found) => Some((package.as_str(), &**found)),
            _ => None,
        })
    }

    pub(super) fn adapters_of(&self, name: &str) -> impl Iterator<Item = &str> {
        self.adapters
            .get(name)
            .into_iter()
            .flatten()
            .map(String::as_str)
    }

    /// Adds the fuel for so many bytes of templates.
    pub(crate) fn allow_for(&self, bytes: usize) {
        self.fuel.update(|fuel| fuel + FUEL_PER_BYTE * bytes as u64);
    }

    pub(super) fn spend(&self, spent: u64) {
        self.fuel.update(|fuel| fuel.saturating_sub(spent));
    }

    pub(super) fn has_fuel(&self) -> bool {
        self.fuel.get() > 0
    }
}

pub(crate) struct Block<'a> {
    pub(crate) name: &'a str,
    /// With its two tags.
    pub(crate) whole: &'a str,
    pub(crate) body: &'a str,
}

/// Each `{% KEYWORD name %}…{% endKEYWORD %}`. A file may also hold tags that only dbt can parse.
pub(crate) fn blocks<'a>(text: &'a str, keyword: &str) -> Vec<Block<'a>> {
    let mut tokens = tokenize(text, false, Default::default()).map_while(Result::ok);
    let (mut blocks, mut open) = (Vec::new(), Vec::new());
    while let Some((token, start)) = tokens.next() {
        if !matches!(token, Token::BlockStart) {
            continue;
        }
        let (mut words, mut end) = (Vec::new(), text.len());
        for (token, span) in tokens.by_ref() {
            match token {
                Token::Ident(word) => words.push(word),
                Token::BlockEnd => {
                    end = span.end_offset as usize;
                    break;
                }
                _ => {}
            }
        }
        let start = start.start_offset as usize;
        match words[..] {
            [first, name, ..] if first == keyword => open.push((name, start, end)),
            [first, ..] if first.strip_prefix("end") == Some(keyword) => {
                if let Some((name, first, body)) = open.pop().filter(|_| open.is_empty()) {
                    let (whole, body) = (&text[first..end], &text[body..start]);
                    blocks.push(Block { name, whole, body });
                }
            }
            _ => {}
        }
    }
    blocks
}

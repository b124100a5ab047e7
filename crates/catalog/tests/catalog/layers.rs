//! Holds the crate's source to its layers: imports point only towards `base`, and form no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The lowest first.
const LAYERS: [&str; 4] = ["base", "features", "workflow", "views"];
/// They join the layers into the public interface, so they may name all of them.
const ROOT_FILES: [&str; 2] = ["lib.rs", "areas.rs"];

/// A path from the crate's root.
type Segments = Vec<String>;

/// What one file names and defines, the insides of macro calls included.
#[derive(Default)]
struct Source {
    paths: Vec<Segments>,
    types: Vec<String>,
    /// The types of its `impl` blocks that implement no trait.
    impls: Vec<String>,
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(ident) => ident == text,
        TokenTree::Punct(punct) => text.chars().eq([punct.as_char()]),
        _ => false,
    }
}

fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// Every path of the `use` tree or the expression that `tokens` start with.
fn paths(tokens: &[TokenTree], mut path: Segments) -> Vec<Segments> {
    match tokens {
        [TokenTree::Group(list), ..] => {
            let list = Vec::from_iter(list.stream());
            let trees = list.split(|token| is(token, ","));
            return trees.flat_map(|tree| paths(tree, path.clone())).collect();
        }
        [first, ..] if is(first, "crate") => path.clear(),
        [first, ..] if is(first, "super") => drop(path.pop()),
        [first, ..] if is(first, "self") => {}
        [first, ..] => path.push(first.to_string()),
        [] => return Vec::new(),
    }
    match &tokens[1..] {
        [one, two, rest @ ..] if is(one, ":") && is(two, ":") => paths(rest, path),
        _ => vec![path],
    }
}

/// `None` for the implementation of a trait, and for `impl Trait` as a type. `tokens` follow the
/// word `impl`.
fn implemented_type(tokens: &[TokenTree]) -> Option<String> {
    let (mut depth, mut name) = (0, None);
    let header = tokens[..tokens.iter().position(is_block)?].iter();
    for token in header.take_while(|token| !is(token, "where")) {
        match token {
            _ if is(token, "for") => return None,
            _ if is(token, "<") => depth += 1,
            _ if is(token, ">") => depth -= 1,
            TokenTree::Ident(ident) if depth == 0 => name = Some(ident.to_string()),
            _ => {}
        }
    }
    name
}

impl Source {
    fn scan(&mut self, tokens: TokenStream, module: &[String]) {
        let tokens = Vec::from_iter(tokens);
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..at], &tokens[at + 1..]);
            let is_in_path = matches!(before, [.., one, two] if is(one, ":") && is(two, ":"));
            let starts_item = (before.last())
                .is_none_or(|last| is(last, ";") || matches!(last, TokenTree::Group(_)));
            match token {
                TokenTree::Group(_) if is_in_path => {}
                TokenTree::Group(group) => {
                    let mut module = module.to_vec();
                    if let [.., keyword, name] = before
                        && is(keyword, "mod")
                    {
                        module.push(name.to_string());
                    }
                    // `pub(in crate::base)` imports nothing.
                    if !before.last().is_some_and(|last| is(last, "pub")) {
                        self.scan(group.stream(), &module);
                    }
                }
                _ if ["crate", "super", "self"]
                    .iter()
                    .any(|word| is(token, word)) =>
                {
                    if !is_in_path && after.iter().take_while(|next| is(next, ":")).count() == 2 {
                        self.paths.extend(paths(&tokens[at..], module.to_vec()));
                    }
                }
                _ if is(token, "struct") || is(token, "enum") => {
                    // A macro writes `enum $name`.
                    let name = after.iter().find(|next| !is(next, "$"));
                    self.types.extend(name.map(TokenTree::to_string));
                }
                _ if is(token, "impl") && starts_item => self.impls.extend(implemented_type(after)),
                _ => {}
            }
        }
    }
}

fn layer(path: &[String]) -> Option<usize> {
    let first = path.first()?;
    LAYERS.iter().position(|layer| layer == first)
}

/// Such as `features::health`. A type that a layer's `mod.rs` offers belongs to the layer itself.
fn module_of(path: &[String]) -> String {
    match path {
        [layer, name, ..] if name.starts_with(char::is_lowercase) => format!("{layer}::{name}"),
        _ => path[0].clone(),
    }
}

/// The shortest way from a module back to itself.
fn cycle<'a>(
    imports: &'a BTreeMap<String, BTreeSet<String>>,
    start: &'a str,
) -> Option<Vec<&'a str>> {
    let mut seen = BTreeSet::new();
    let mut ways = vec![vec![start]];
    while !ways.is_empty() {
        for way in std::mem::take(&mut ways) {
            for next in imports.get(way[way.len() - 1]).into_iter().flatten() {
                let longer = [way.as_slice(), &[next.as_str()]].concat();
                if next == start {
                    return Some(longer);
                } else if seen.insert(next) {
                    ways.push(longer);
                }
            }
        }
    }
    None
}

/// `files` are the texts by their names under `src`.
fn violations(files: &[(String, String)]) -> Vec<String> {
    let mut found = Vec::new();
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let (mut types, mut impls) = (BTreeSet::new(), Vec::new());
    for (file, text) in files {
        let name = file.trim_end_matches(".rs").trim_end_matches("/mod");
        let here = Vec::from_iter(name.split('/').map(str::to_owned));
        let Some(own_layer) = layer(&here) else {
            if !ROOT_FILES.contains(&file.as_str()) {
                found.push(format!("{file} is in no layer"));
            }
            continue;
        };
        let (module, mut source) = (module_of(&here), Source::default());
        source.scan(text.parse().expect(file), &here);
        for path in &source.paths {
            let shown = path.join("::");
            match layer(path).filter(|_| path.get(1).is_some_and(|name| name != "*")) {
                None => found.push(format!(
                    "{file}: `crate::{shown}` names no layer and module"
                )),
                Some(other) if other > own_layer => {
                    found.push(format!("{file}: `crate::{shown}` is in a higher layer"));
                }
                Some(_) if module_of(path) == module => {}
                Some(_) => drop(
                    imports
                        .entry(module.clone())
                        .or_default()
                        .insert(module_of(path)),
                ),
            }
        }
        types.extend(source.types.into_iter().map(|name| (module.clone(), name)));
        impls.extend(
            source
                .impls
                .into_iter()
                .map(|name| (file, (module.clone(), name))),
        );
    }
    // Whoever calls such a method would depend on its module without importing it.
    for (file, (_, name)) in impls.iter().filter(|(_, of)| !types.contains(of)) {
        found.push(format!("{file} adds methods to `{name}` of another module"));
    }
    let cycles = imports.keys().filter_map(|module| cycle(&imports, module));
    let each_once = cycles.filter(|way| way.iter().min() == way.first());
    found.extend(each_once.map(|way| format!("a cycle: {}", way.join(" -> "))));
    found
}

fn read_sources(folder: &Path, prefix: &str, files: &mut Vec<(String, String)>) {
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            read_sources(&entry.path(), &format!("{name}/"), files);
        } else if name.ends_with(".rs") {
            files.push((name, std::fs::read_to_string(entry.path()).unwrap()));
        }
    }
}

fn sources() -> Vec<(String, String)> {
    let mut files = Vec::new();
    read_sources(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        "",
        &mut files,
    );
    files
}

#[test]
fn imports_point_towards_base_and_form_no_cycle() {
    let found = violations(&sources());
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_made_up_import_in_the_real_source_is_found() {
    let mut files = sources();
    let import = "use crate::workflow::publishing::Publish;";
    files.push(("workflow/proposals/new.rs".to_owned(), import.to_owned()));
    let cycle = "a cycle: workflow::proposals -> workflow::publishing -> workflow::proposals";
    let found = violations(&files);
    assert!(found.iter().any(|one| one == cycle), "{found:?}");
}

#[test]
fn each_kind_of_violation_is_found() {
    let with = |text: &str| {
        let files = [
            ("features/a/mod.rs", "pub struct Own;"),
            ("features/a/part.rs", text),
            ("features/b.rs", "use crate::features::a::Own;"),
            ("features/c.rs", "use super::b;"),
        ];
        violations(&files.map(|(file, text)| (file.to_owned(), text.to_owned()))).join("\n")
    };
    for (text, expected) in [
        (
            "use crate::views::home;",
            "`crate::views::home` is in a higher layer",
        ),
        (
            "use crate::{base::db, views::{home::Task}};",
            "higher layer",
        ),
        ("fn f() { sql!(crate::workflow::x::TEXT); }", "higher layer"),
        ("use super::super::super::views::home;", "higher layer"),
        ("use crate::Catalog;", "`crate::Catalog` names no layer"),
        ("use crate::features;", "names no layer and module"),
        ("use crate::features::*;", "names no layer and module"),
        (
            "use crate::features::b;",
            "features::a -> features::b -> features::a",
        ),
        (
            "use crate::features::c;",
            "features::a -> features::c -> features::b -> features::a",
        ),
        ("impl<'a> Tx<'a> {}", "adds methods to `Tx`"),
    ] {
        assert!(with(text).contains(expected), "{text}: {}", with(text));
    }
    for text in [
        "use crate::base::{Actor, db::{self, Tx}};",
        "// crate::views::home\nconst TEXT: &str = \"crate::views::home\";",
        "mod tests { use super::super::*; }",
        "pub(in crate::features) fn f(one: impl Display, two: &(impl Display + Sync)) {}",
        "macro_rules! m { ($name:ident) => { enum $name {} impl $name {} }; }",
        "impl Own {} impl From<Own> for Error {}",
    ] {
        assert_eq!(with(text), "", "{text}");
    }
    let stray = [("stray.rs".to_owned(), String::new())];
    assert_eq!(violations(&stray), ["stray.rs is in no layer"]);
}

//! Parses a `.proto` file and its imports with protox, without touching a file system.

use std::collections::{HashMap, HashSet};

use contract::problem::{failure, placed};
use contract::words::some_of;
use contract::{Position, Problem, decode, problem_id};
use prost_types::{DescriptorProto, EnumDescriptorProto, FileDescriptorProto, UninterpretedOption};
use protox::Compiler;
use protox::file::{File, FileResolver, GoogleFileResolver};
use protox::prost_reflect::FileDescriptor;

use super::written::Written;
use crate::import::json::without_comments;
use crate::import::notes::Notes;
use crate::import::{Neighbours, with_line_feeds};

/// A name that no import can have by accident.
const MAIN: &str = "(main).proto";
const MAX_FILES: usize = 500;

pub(super) struct Compiled {
    pub file: FileDescriptor,
    /// Of the file and all its imports.
    pub bytes: usize,
    /// Under editions every field may be absent.
    pub uses_editions: bool,
    /// What `file` has lost.
    pub written: Written,
}

pub(super) fn compile(
    source: &str,
    neighbours: Neighbours<'_>,
    notes: &mut Notes,
) -> Result<Compiled, Problem> {
    let mut files = HashMap::new();
    let mut missing = Vec::new();
    let mut asked = HashSet::new();
    let mut bytes = 0;
    let mut waiting = vec![(MAIN.to_owned(), source.to_owned())];
    while let Some((name, text)) = waiting.pop() {
        bytes += text.len();
        let text = edition_as_proto3(&text).unwrap_or(text);
        let file = File::from_source(&name, &text).map_err(|error| {
            let problem = explain(&error, &[]);
            if name == MAIN && problem.position.is_none() {
                placed(problem, &text, text.trim_end().len())
            } else {
                problem
            }
        })?;
        let file = file.file_descriptor_proto().clone();
        for import in file
            .dependency
            .iter()
            .filter(|import| asked.insert((*import).clone()))
        {
            if GoogleFileResolver::new().open_file(import).is_ok() {
                continue;
            }
            match neighbours(import) {
                Some(content) => {
                    let text = decode(&content).map_err(|problem| Problem {
                        hint: problem.hint.clone(),
                        ..failure("invalid-protobuf", format!("in `{import}`: {problem}"))
                    })?;
                    waiting.push((import.clone(), with_line_feeds(text).into_owned()));
                }
                None => missing.push(import.clone()),
            }
        }
        files.insert(name, file);
        if files.len() > MAX_FILES {
            return Err(failure(
                problem_id::TOO_LARGE,
                format!("the file imports more than {MAX_FILES} others"),
            ));
        }
    }
    let absent: HashSet<&String> = missing.iter().collect();
    let mut written = Written::default();
    for file in files.values_mut() {
        written.collect(file);
        drop_imports(file, &absent);
        drop_custom_options(file, notes);
    }
    let mut compiler = Compiler::with_file_resolver(InMemory(files));
    compiler
        .include_source_info(true)
        .open_file(MAIN)
        .map_err(|error| explain(&error, &missing))?;
    for import in missing {
        notes.add(
            "these imports were not found, and no field needs them",
            import,
        );
    }
    written.link(&compiler.descriptor_pool());
    let file = compiler.descriptor_pool().get_file_by_name(MAIN);
    Ok(Compiled {
        file: file.ok_or_else(|| failure("invalid-protobuf", "the file could not be compiled"))?,
        bytes,
        uses_editions: edition_as_proto3(source).is_some(),
        written,
    })
}

struct InMemory(HashMap<String, FileDescriptorProto>);

impl FileResolver for InMemory {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        match self.0.get(name) {
            Some(file) => Ok(File::from_file_descriptor_proto(file.clone())),
            None => GoogleFileResolver::new().open_file(name),
        }
    }
}

/// protox does not know editions, whose messages are written as in proto3.
fn edition_as_proto3(text: &str) -> Option<String> {
    let plain = without_comments(text);
    let statement = plain.trim_start().strip_prefix("edition")?;
    let before = plain.chars().take_while(|c| c.is_whitespace()).count();
    let length = "edition".len() + statement[..statement.find(';')?].chars().count();
    let rest = text.chars().skip(before + length);
    Some(
        text.chars()
            .take(before)
            .chain("syntax = \"proto3\"".chars())
            .chain(rest)
            .collect(),
    )
}

fn drop_imports(file: &mut FileDescriptorProto, absent: &HashSet<&String>) {
    let public: HashSet<i32> = file.public_dependency.drain(..).collect();
    file.weak_dependency.clear();
    for (index, import) in (0..).zip(std::mem::take(&mut file.dependency)) {
        if !absent.contains(&import) {
            if public.contains(&index) {
                file.public_dependency
                    .extend(i32::try_from(file.dependency.len()));
            }
            file.dependency.push(import);
        }
    }
}

/// Most imports that cannot be found only define options or serve services. Neither is in a contract.
fn drop_custom_options(file: &mut FileDescriptorProto, notes: &mut Notes) {
    for service in file.service.drain(..) {
        notes.add("services are left out", service.name());
    }
    file.options = None;
    file.extension.clear();
    file.enum_type.iter_mut().for_each(clean_enum);
    for message in &mut file.message_type {
        clean_message(message, notes);
    }
}

pub(super) fn is_standard(option: &UninterpretedOption) -> bool {
    option
        .name
        .iter()
        .all(|part| !part.is_extension && part.name_part != "features")
}

fn clean_message(message: &mut DescriptorProto, notes: &mut Notes) {
    message.extension.clear();
    if let Some(options) = &mut message.options {
        options.uninterpreted_option.retain(is_standard);
    }
    for oneof in &mut message.oneof_decl {
        oneof.options = None;
    }
    for field in &mut message.field {
        if let Some(options) = field
            .options
            .as_mut()
            .filter(|options| !options.uninterpreted_option.iter().all(is_standard))
        {
            options.uninterpreted_option.retain(is_standard);
            notes.add(
                "custom options are left out",
                format!("{}.{}", message.name.as_deref().unwrap_or(""), field.name()),
            );
        }
    }
    message.enum_type.iter_mut().for_each(clean_enum);
    for nested in &mut message.nested_type {
        clean_message(nested, notes);
    }
}

fn clean_enum(declared: &mut EnumDescriptorProto) {
    if let Some(options) = &mut declared.options {
        options.uninterpreted_option.retain(is_standard);
    }
    for value in &mut declared.value {
        value.options = None;
    }
}

/// Only the debug form has the place, as `file:line:column: cause`.
pub(in crate::import) fn position_of(error: &protox::Error) -> Option<Position> {
    let described = format!("{error:?}");
    let rest = described.strip_prefix(error.file().unwrap_or(MAIN))?;
    let mut numbers = rest.split(':').skip(1).map(str::parse);
    Some(Position {
        line: numbers.next()?.ok()?,
        column: numbers.next()?.ok()?,
    })
}

fn explain(error: &protox::Error, missing: &[String]) -> Problem {
    let cause = error.to_string();
    let file = error.file().unwrap_or(MAIN);
    let position = position_of(error);
    let mut problem = failure("invalid-protobuf", cause.replace(MAIN, "this file"));
    if file == MAIN {
        problem.position = position;
    } else {
        let line = position.map_or(String::new(), |position| {
            format!(", line {}", position.line)
        });
        problem.message = format!("in `{file}`{line}: {}", problem.message);
    }
    if missing.is_empty() || !cause.contains("not defined") {
        return problem;
    }
    problem.rule = "missing-import";
    problem.message = format!(
        "{}, and an import was not found: {}",
        problem.message,
        some_of(missing)
    );
    problem.hint(
        "put the imported file at that path below this file's folder or a folder above it, or pass its root with --proto-path",
    )
}

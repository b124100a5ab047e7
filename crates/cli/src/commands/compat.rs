use std::path::PathBuf;

use clap::{Args, ValueEnum};
use contract::Problem;
use formats::registry::{Compatibility, Conflict, Schema, SchemaType, conflicts};
use serde_json::json;

use super::Answer;
use crate::failure::Failure;
use crate::input::{FileEncoding, History, Input, ReadOptions, schema_type};
use crate::output;
use crate::report::{counted, problems};

/// Say whether a schema registry would let a new Avro, Protobuf or JSON schema follow the old
#[derive(Args)]
#[command(
    after_help = "Exit status: 0 if the schemas are compatible, 1 if not, 2 if that cannot be told.

Examples:
  git show main:order.avsc | countersign compat - order.avsc
  countersign compat v1.proto v2.proto v3.proto --mode FULL_TRANSITIVE
  countersign compat glue://eu-west-1/shop/orders order.avsc"
)]
pub struct Compat {
    /// The earlier versions, oldest first: files, or a registry's subject or schema. Only a transitive mode looks at more than the last
    #[arg(required = true)]
    old: Vec<PathBuf>,
    /// The version to register
    new: PathBuf,
    /// BACKWARD, FORWARD or FULL, each also with _TRANSITIVE, or NONE [default: that of a schema in AWS Glue, or else BACKWARD]
    #[arg(long, value_parser = spelt::<Compatibility>)]
    mode: Option<Compatibility>,
    /// AVRO, PROTOBUF or JSON, where detecting it goes wrong
    #[arg(long = "type", value_name = "TYPE", value_parser = spelt::<SchemaType>)]
    kind: Option<SchemaType>,
    /// A folder in which to look for Protobuf imports, before the file's own and those above it
    #[arg(long, value_name = "DIR")]
    proto_path: Vec<PathBuf>,
    /// How to print the verdict
    #[arg(long, value_enum, default_value_t)]
    format: VerdictFormat,
    #[command(flatten)]
    encoding: FileEncoding,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum VerdictFormat {
    #[default]
    Text,
    Json,
}

fn spelt<T: std::str::FromStr<Err = Problem>>(word: &str) -> Result<T, String> {
    word.parse()
        .map_err(|problem: Problem| problem.hint.unwrap_or(problem.message))
}

fn detected(input: &Input) -> Option<SchemaType> {
    schema_type(input.format(&ReadOptions::default()))
}

/// What the new version is held against.
struct Bar {
    old: Vec<Input>,
    mode: Compatibility,
    /// Glue's DISABLED, under which only a version that is there already is accepted.
    is_closed: bool,
}

impl Bar {
    fn name(&self) -> &'static str {
        if self.is_closed {
            "DISABLED"
        } else {
            self.mode.as_str()
        }
    }
}

fn no_new_version() -> Conflict {
    Conflict {
        rule: "versions-disabled",
        path: String::new(),
        message: "this is a new version, and the schema takes none".into(),
        fix: "change its compatibility in Glue, or register a schema of another name".into(),
    }
}

impl Compat {
    fn bar(&self) -> Result<Bar, Failure> {
        let (last, earlier) = self.old.split_last().expect("the argument is required");
        let mut history = History::read(last, self.encoding, self.mode)?;
        let glue =
            (history.glue.as_ref()).filter(|own| self.mode.is_none() && own.mode().is_some());
        let stated = glue.and_then(|own| own.mode());
        let mode = self.mode.or(stated).unwrap_or(Compatibility::Backward);
        let is_closed = glue.is_some_and(|own| own.is_closed());
        let mut old = Vec::new();
        if !mode.is_transitive() {
            let is_partial = !earlier.is_empty() || (history.versions.len() > 1 && glue.is_none());
            old.push(history.newest());
            if is_partial && mode != Compatibility::None {
                problems::tell_note(&format!(
                    "{mode} looks only at `{}`; {mode}_TRANSITIVE looks at every version",
                    old[0].name
                ));
            }
            return Ok(Bar {
                old,
                mode,
                is_closed,
            });
        }
        if let Some(number @ 2..) = glue.and_then(|own| own.checkpoint).filter(|_| !is_closed) {
            history.versions.drain(..history.before_checkpoint);
            problems::tell_note(&format!(
                "Glue's checkpoint is version {number}, so no earlier one counts; --mode {mode} looks at every version"
            ));
        }
        for path in earlier {
            old.extend(History::read(path, self.encoding, Some(mode))?.versions);
        }
        old.extend(history.versions);
        Ok(Bar {
            old,
            mode,
            is_closed,
        })
    }

    pub fn run(self) -> Result<Answer, Failure> {
        let paths = self.old.iter().chain([&self.new]);
        if paths.filter(|path| path.as_os_str() == "-").count() > 1 {
            return Err(Failure::new("only one schema can come from standard input"));
        }
        let bar = self.bar()?;
        let new = History::read(&self.new, self.encoding, Some(Compatibility::None))?.newest();
        let usual = bar.old.iter().chain([&new]).find_map(detected);
        let schema = self.parse(&new, usual)?;
        let (mut found, mut is_known) = (Vec::new(), false);
        for earlier in &bar.old {
            let before = self.parse(earlier, usual)?;
            if bar.is_closed {
                is_known |= before.normalized() == schema.normalized();
                found = vec![(earlier.name.as_str(), no_new_version())];
                continue;
            }
            let with_earlier = conflicts(&before, &schema, bar.mode).into_iter();
            found.extend(with_earlier.map(|conflict| (earlier.name.as_str(), conflict)));
        }
        if is_known {
            found.clear();
        }
        match self.format {
            VerdictFormat::Text => {
                output::print_lines(&Self::lines(&new.name, bar.name(), &found))?
            }
            VerdictFormat::Json => output::print(&Self::json(schema.kind(), bar.name(), &found))?,
        }
        Ok(found.is_empty().into())
    }

    /// `usual` is the type of the other files, for one that does not show its own.
    fn parse(&self, input: &Input, usual: Option<SchemaType>) -> Result<Schema, Failure> {
        contract::decode(&input.bytes).map_err(|problem| Failure::in_file(input, problem))?;
        let kind = self
            .kind
            .or_else(|| detected(input))
            .or(usual)
            .ok_or_else(|| {
                Failure::new(format!(
                    "`{}` does not look like Avro, Protobuf or JSON Schema",
                    input.name
                ))
                .hint("name its type with --type; `countersign diff` compares contracts")
            })?;
        let options = ReadOptions::with_proto_path(self.proto_path.clone());
        let parsed = input.as_schema(kind, &options);
        parsed.map_err(|problem| match problem.rule {
            "missing-reference" => Failure::in_file(input, problem).hint(match kind {
                SchemaType::Avro => "define it before its first use, or in NAME.avsc beside this file",
                SchemaType::Protobuf => "put it at that path below this file's folder or a folder above it, or pass its root with --proto-path",
                SchemaType::Json => "put it at that path in or below this file's folder; a URL is never fetched",
            }),
            _ => Failure::in_file(input, problem),
        })
    }

    fn lines(new: &str, mode: &str, found: &[(&str, Conflict)]) -> Vec<String> {
        let mut lines = Vec::new();
        for group in found.chunk_by(|a, b| a.0 == b.0) {
            lines.push(format!("Against {}:", group[0].0));
            lines.extend(
                group
                    .iter()
                    .map(|(_, conflict)| format!("  {conflict} [{}]", conflict.rule)),
            );
        }
        lines.push(match found.len() {
            0 => format!("{new} is compatible under {mode}."),
            count => format!(
                "{new} is not compatible under {mode}: {}.",
                counted(count, "conflict")
            ),
        });
        lines
    }

    fn json(kind: SchemaType, mode: &str, found: &[(&str, Conflict)]) -> String {
        let entry = |(file, conflict): &(&str, Conflict)| {
            let Conflict {
                rule,
                path,
                message,
                fix,
            } = conflict;
            json!({"against": file, "rule": rule, "path": path, "message": message, "fix": fix})
        };
        let verdict = json!({
            "compatible": found.is_empty(),
            "mode": mode,
            "type": kind.as_str(),
            "conflicts": found.iter().map(entry).collect::<Vec<_>>(),
        });
        format!("{verdict:#}\n")
    }
}

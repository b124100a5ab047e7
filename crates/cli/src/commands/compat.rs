use std::path::PathBuf;

use clap::{Args, ValueEnum};
use contract::Problem;
use formats::registry::{Compatibility, Conflict, Schema, SchemaType, conflicts};
use serde_json::json;

use super::Answer;
use crate::failure::Failure;
use crate::input::{FileEncoding, Input, ReadOptions, schema_type};
use crate::output;
use crate::report::{counted, problems};

/// Say whether a schema registry would let a new Avro, Protobuf or JSON schema follow the old
#[derive(Args)]
#[command(
    after_help = "Exit status: 0 if the schemas are compatible, 1 if not, 2 if that cannot be told.

Examples:
  git show main:order.avsc | countersign compat - order.avsc
  countersign compat v1.proto v2.proto v3.proto --mode FULL_TRANSITIVE"
)]
pub struct Compat {
    /// The earlier versions, oldest first. Only a transitive mode looks at more than the last
    #[arg(required = true)]
    old: Vec<PathBuf>,
    /// The version to register
    new: PathBuf,
    /// BACKWARD, FORWARD or FULL, each also with _TRANSITIVE, or NONE
    #[arg(long, default_value = "BACKWARD", value_parser = spelt::<Compatibility>)]
    mode: Compatibility,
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

impl Compat {
    pub fn run(self) -> Result<Answer, Failure> {
        let paths = self.old.iter().chain([&self.new]);
        if paths.filter(|path| path.as_os_str() == "-").count() > 1 {
            return Err(Failure::new("only one schema can come from standard input"));
        }
        let skipped = if self.mode.is_transitive() {
            0
        } else {
            self.old.len() - 1
        };
        let old = self.old[skipped..]
            .iter()
            .map(|path| Input::read(path, self.encoding));
        let (old, new) = (
            old.collect::<Result<Vec<_>, _>>()?,
            Input::read(&self.new, self.encoding)?,
        );
        let usual = old.iter().chain([&new]).find_map(detected);
        let schema = self.parse(&new, usual)?;
        let mut found = Vec::new();
        for earlier in &old {
            let with_earlier = conflicts(&self.parse(earlier, usual)?, &schema, self.mode);
            found.extend(
                with_earlier
                    .into_iter()
                    .map(|conflict| (earlier.name.as_str(), conflict)),
            );
        }
        if skipped > 0 && self.mode != Compatibility::None {
            let (mode, last) = (self.mode, &old[0].name);
            problems::tell_note(&format!(
                "{mode} looks only at `{last}`; {mode}_TRANSITIVE looks at every version"
            ));
        }
        match self.format {
            VerdictFormat::Text => output::print_lines(&self.lines(&new.name, &found))?,
            VerdictFormat::Json => output::print(&self.json(schema.kind(), &found))?,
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

    fn lines(&self, new: &str, found: &[(&str, Conflict)]) -> Vec<String> {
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
            0 => format!("{new} is compatible under {}.", self.mode),
            count => format!(
                "{new} is not compatible under {}: {}.",
                self.mode,
                counted(count, "conflict")
            ),
        });
        lines
    }

    fn json(&self, kind: SchemaType, found: &[(&str, Conflict)]) -> String {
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
            "mode": self.mode.as_str(),
            "type": kind.as_str(),
            "conflicts": found.iter().map(entry).collect::<Vec<_>>(),
        });
        format!("{verdict:#}\n")
    }
}

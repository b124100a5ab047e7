use std::path::{Path, PathBuf};

use api::{ComparisonResult, FoundSchema, GateResult, PublishQuery, SchemaOrigin};
use clap::Args;
use contract::Contract;
use formats::export::{Target, export};
use formats::import::Format;
use formats::registry::binding::Shape;
use reqwest::Method;

use super::Answer;
use crate::documents::{Meanings, Purpose, Scope, declared};
use crate::failure::Failure;
use crate::input::{Input, ReadOptions, Selection};
use crate::remote::{Call, Server};
use crate::report::{ReportFormat, verdicts};

/// Ask whether a change may ship today. Writes nothing
#[derive(Args)]
#[command(
    override_usage = "countersign gate [OPTIONS] <PATH>...\n       countersign gate [OPTIONS] --contract <ID> --against <SOURCE>",
    after_help = "Contracts pass exactly when `countersign publish` would make them current.
Exit status: 0 if it may ship, 1 if not, 2 if that cannot be told.

Examples:
  countersign gate contracts --since origin/main
  countersign gate --contract orders --against postgres://ci@localhost/shop
  countersign gate --contract orders --against target/manifest.json
  countersign gate --contract orders --against https://registry.example.com/subjects/orders-value"
)]
pub struct Gate {
    /// Contracts, or folders of them
    #[arg(value_name = "PATH", required_unless_present_any = ["contract", "against"], conflicts_with_all = ["select", "from", "schema"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    meanings: Meanings,
    /// The id of the published contract that --against must keep
    #[arg(long, value_name = "ID", requires = "against", conflicts_with_all = ["paths", "since", "team", "meaning_changed"])]
    contract: Option<String>,
    /// A migrated database's URL, a DDL file, a dbt manifest, a message's schema, or the URL of a registry's subject
    #[arg(
        long,
        value_name = "SOURCE",
        requires = "contract",
        conflicts_with = "paths"
    )]
    against: Option<PathBuf>,
    /// The schema in --against that stands for the contract's own
    #[arg(long, value_name = "NAME")]
    schema: Option<String>,
    #[command(flatten)]
    selection: Selection,
    /// How to print the verdict
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,
    #[command(flatten)]
    read: ReadOptions,
}

impl Gate {
    pub fn run(self) -> Result<Answer, Failure> {
        let server = Server::configured()?;
        match (&self.contract, &self.against) {
            (Some(id), Some(source)) => self.judge_schema(&server, id, source),
            _ => self.judge_documents(&server),
        }
    }

    fn judge_documents(&self, server: &Server) -> Result<Answer, Failure> {
        let (scope, paths) = (&self.scope, &self.paths);
        let memory = scope.memory(paths, server)?;
        let survey = scope.survey(paths, &memory)?;
        let documents = scope
            .select(survey, &memory, paths, server, Purpose::Ask)?
            .documents;
        let mut judged = Vec::new();
        for (document, meanings) in documents.iter().zip(self.meanings.share_out(&documents)?) {
            let call = Call::new(Method::POST, &["gate"])
                .query(&PublishQuery {
                    team: self.scope.team.clone(),
                    meaning_changed: declared(&meanings),
                    ..PublishQuery::default()
                })
                .text(&document.input.bytes);
            let reply = document.send::<GateResult>(server, call)?;
            if let (Ok(GateResult { verdict, .. }), ReportFormat::Text) = (&reply, self.format) {
                document.tell_warnings(&verdict.warnings);
            }
            judged.push(verdicts::Judged {
                document,
                meanings,
                reply,
            });
        }
        self.format
            .print(&verdicts::of_documents(&judged, self.format))?;
        Ok(judged.iter().all(verdicts::Judged::passed).into())
    }

    /// A refusal here says nothing about the migration, so it is "could not tell".
    fn judge_schema(&self, server: &Server, id: &str, source: &Path) -> Result<Answer, Failure> {
        let input = Input::read(source, self.scope.encoding)?;
        let mut imported = match input.format(&self.read) {
            Format::Sql | Format::Dbt | Format::Contract => input.import(&self.read)?,
            format @ (Format::Avro | Format::JsonSchema | Format::Protobuf | Format::Glue) => {
                (input.import_whole(format, &self.read))
                    .map_err(|problem| Failure::in_file(&input, problem))?
            }
        };
        let origin = match imported.format {
            Format::Sql => SchemaOrigin::Database,
            Format::Dbt => SchemaOrigin::Dbt,
            Format::Avro | Format::Protobuf | Format::JsonSchema => SchemaOrigin::Message,
            Format::Contract | Format::Glue => {
                return Err(Failure::new(format!(
                    "`{}` is not a database, DDL, a dbt manifest or a message's schema",
                    input.name
                ))
                .hint("gate a contract's own file with `countersign gate FILE`"));
            }
        };
        self.selection.apply(&mut imported)?;
        let incomplete = std::mem::take(&mut imported.incomplete);
        let Contract { objects, tags, .. } = imported
            .into_tables()
            .map_err(|problem| Failure::in_file(&input, problem))?;
        let tables = Contract {
            id: id.to_owned(),
            registry_subject: input.subject().map(str::to_owned),
            objects,
            tags,
            ..Contract::default()
        };
        let document = export(&tables, Target::Odcs)?.text;
        contract::read(document.as_bytes()).map_err(|problem| {
            Failure::new(format!(
                "`{}` cannot be compared: {}",
                input.name, problem.message
            ))
            .hint("pass --select to keep only the tables that matter")
        })?;
        let parts = (origin == SchemaOrigin::Message)
            .then(|| Shape::of_objects(tables.objects).parts_to_text());
        let body = FoundSchema {
            origin,
            document,
            incomplete,
            schema: self.schema.clone(),
            parts,
        };
        let comparison: ComparisonResult =
            server.ask(Call::new(Method::POST, &["contracts", id, "gate"]).json(&body))??;
        self.format
            .print(&verdicts::of_schema(&comparison, &input, self.format))?;
        Ok(comparison.passed.into())
    }
}

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use api::{
    Batch, ComparisonResult, FoundSchema, GateBatchResult, GateOutcome, GateResult, LinkedFinding,
    PublishQuery, SchemaOrigin,
};
use clap::Args;
use contract::Contract;
use formats::export::{Target, export};
use formats::import::Format;
use formats::registry::binding::Shape;
use reqwest::Method;

use super::Answer;
use crate::documents::change_set::batches;
use crate::documents::{Document, Meanings, Purpose, Scope, declared};
use crate::estate::project::Project;
use crate::estate::{Estate, Job, SourceOptions};
use crate::failure::Failure;
use crate::input::Input;
use crate::remote::commit_status::{Findings, PullRequest, job_of};
use crate::remote::{Call, Reply, Server};
use crate::report::drift::Drift;
use crate::report::progress::progress_bar;
use crate::report::{ReportFormat, problems, verdicts};

/// Ask whether a change may ship today. Changes no contract or proposal
#[derive(Args)]
#[command(
    override_usage = "countersign gate [OPTIONS] [PATH]... [--against <SOURCE>]\n       countersign gate [OPTIONS] --contract <ID> --against <SOURCE>",
    after_help = "Contracts pass exactly when `countersign publish` would make them current, and they are in step with their source.
Without PATH and --against, they come from countersign.toml.
Exit status: 0 if it may ship, 1 if not, 2 if that cannot be told.

Examples:
  countersign gate contracts --since origin/main
  countersign gate contracts --against db/migrations
  countersign gate --contract orders --against postgres://ci@localhost/shop
  countersign gate --contract orders --against target/manifest.json
  countersign gate --contract orders --against https://registry.example.com/subjects/orders-value"
)]
pub struct Gate {
    /// Contracts, or folders of them
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    meanings: Meanings,
    /// The id of the published contract that --against must keep
    #[arg(long, value_name = "ID", requires = "against", conflicts_with_all = ["paths", "since", "team", "meaning_changed", "id_prefix"])]
    contract: Option<String>,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    pull_request: PullRequest,
    /// How to print the verdict
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,
}

impl Gate {
    pub fn run(self) -> Result<Answer, Failure> {
        let project = Project::find()?;
        if let (Some(id), Some(source)) = (&self.contract, &self.source.against) {
            return self.judge_schema(&Server::configured()?, id, &project.connection(source)?);
        }
        let paths = project.paths(&self.paths)?;
        let jobs = project.jobs(&self.paths, &self.source, &Estate::default())?;
        if jobs.is_empty() && self.source.is_about_a_source() {
            return Err(Failure::new(
                "--schema, --select, --from and --id-prefix are about a source, and there is none",
            )
            .hint("pass --against SOURCE"));
        }
        self.judge_documents(&Server::configured()?, &paths, &jobs)
    }

    fn judge_documents(
        &self,
        server: &Server,
        paths: &[PathBuf],
        jobs: &[Job],
    ) -> Result<Answer, Failure> {
        let scope = &self.scope;
        let memory = scope.memory(paths, server)?;
        let survey = scope.survey(paths, &memory)?;
        let documents = scope
            .select(survey, &memory, paths, server, Purpose::Ask)?
            .documents;
        let outcomes = jobs.iter().map(|job| {
            job.run(&[], scope.encoding, crate::estate::Purpose::Gate)
                .map(|own| (job.command(&own.source), own))
        });
        let outcomes = Result::<Vec<_>, _>::from_iter(outcomes)?;
        let mut drifts = HashMap::new();
        for (command, outcome) in &outcomes {
            outcome
                .notes(command, true)
                .iter()
                .for_each(|note| problems::tell_note(note));
            let files = outcome.files.iter().filter(|own| !own.synced.is_in_step());
            drifts.extend(files.map(|file| {
                (
                    &file.contract.id,
                    Drift {
                        file,
                        source: &outcome.source,
                        command,
                    },
                )
            }));
        }
        let shares = documents.iter().zip(self.meanings.share_out(&documents)?);
        let questions = Vec::from_iter(shares.map(|(document, meanings)| {
            let drift = document
                .contract
                .as_ref()
                .ok()
                .and_then(|own| drifts.get(&own.id))
                .copied();
            Question {
                document,
                meanings,
                drift,
            }
        }));
        let query = PublishQuery {
            team: scope.team.clone(),
            ..PublishQuery::default()
        };
        let (progress, mut judged) = (progress_bar(questions.len()), Vec::new());
        for group in batches(&questions, |own| own.batch_text().map(str::len)) {
            for (question, reply) in group.iter().zip(ask(server, group, &query)?) {
                let Question {
                    document, drift, ..
                } = *question;
                if let (Ok(GateResult { verdict, .. }), ReportFormat::Text, None) =
                    (&reply, self.format, drift)
                {
                    progress.suspend(|| document.tell_warnings(&verdict.warnings));
                }
                judged.push(verdicts::Judged {
                    document,
                    meanings: question.meanings.clone(),
                    reply,
                    drift,
                });
            }
            progress.inc(group.len() as u64);
        }
        progress.finish_and_clear();
        self.format
            .print(&verdicts::of_documents(&judged, self.format))?;
        let mut found = Findings::default();
        for one in &judged {
            match (&one.reply, one.drift) {
                (Ok(GateResult { verdict, .. }), None) => {
                    found.add(verdict.passed, verdict.proposal, &verdict.blockers);
                }
                _ => found.add(false, None, &[]),
            }
        }
        self.pull_request.conclude(server, job_of(paths), found)
    }

    /// A refusal here says nothing about the migration, so it is "could not tell".
    fn judge_schema(&self, server: &Server, id: &str, source: &Path) -> Result<Answer, Failure> {
        let input = Input::read_schema(source, self.scope.encoding)?;
        let mut imported = match input.format(&self.source.read) {
            Format::Sql | Format::Prisma | Format::Rails | Format::Dbt | Format::Contract => {
                input.import(&self.source.read)?
            }
            format @ (Format::Avro | Format::JsonSchema | Format::Protobuf | Format::Glue) => {
                (input.import_whole(format, &self.source.read))
                    .map_err(|problem| Failure::in_file(&input, problem))?
            }
        };
        let origin = match imported.format {
            Format::Sql | Format::Prisma | Format::Rails => SchemaOrigin::Database,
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
        self.source.selection.apply(&mut imported)?;
        // The server would take the first record for the contract's, as it does in one schema.
        if imported.has_several_schemas() {
            let call = Call::new(Method::GET, &["contracts", id, "source"]);
            let promised = contract::read(&server.fetch_contract(call, id)??)?;
            imported.select_schemas_of(&promised.contract)?;
        }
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
            schema: self.source.schema.clone(),
            parts,
        };
        let comparison: ComparisonResult =
            server.ask(Call::new(Method::POST, &["contracts", id, "gate"]).json(&body))??;
        self.format
            .print(&verdicts::of_schema(&comparison, &input, self.format))?;
        let mut found = Findings::default();
        for LinkedFinding { finding, .. } in &comparison.findings {
            found.add(finding.passed, finding.proposal, &finding.blockers);
        }
        if !comparison.passed && comparison.findings.iter().all(|own| own.finding.passed) {
            found.add(false, None, &[]);
        }
        self.pull_request
            .conclude(server, format!("contract {id}"), found)
    }
}

struct Question<'a> {
    document: &'a Document,
    meanings: Vec<&'a str>,
    drift: Option<Drift<'a>>,
}

impl Question<'_> {
    /// For a file that is out of step, what `sync` would write. So the verdict names the teams.
    fn bytes(&self) -> &[u8] {
        let wanted = self.drift.and_then(|own| own.file.synced.wanted.as_deref());
        wanted.map_or(&self.document.input.bytes, str::as_bytes)
    }

    fn batch_text(&self) -> Option<&str> {
        let text = std::str::from_utf8(self.bytes()).ok();
        text.filter(|_| self.document.contract.is_ok() && self.meanings.is_empty())
    }
}

/// In one request, unless the server takes no such batch.
fn ask(
    server: &Server,
    group: &[Question<'_>],
    query: &PublishQuery,
) -> Result<Vec<Reply<GateResult>>, Failure> {
    let texts = group.iter().map(|own| own.batch_text().map(str::to_owned));
    if let Some(documents) = Option::<Vec<_>>::from_iter(texts).filter(|own| own.len() > 1) {
        let call = Call::new(Method::POST, &["batches", "gate"]).query(query);
        let batch = server.ask::<GateBatchResult>(call.json(&Batch { documents }))?;
        if let Some(batch) = batch.ok().filter(|own| own.results.len() == group.len()) {
            let reply = |outcome| match outcome {
                GateOutcome::Judged(result) => Ok(result),
                GateOutcome::Refused(refusal) => Err(refusal.into()),
            };
            return Ok(batch.results.into_iter().map(reply).collect());
        }
    }
    let alone = |question: &Question<'_>| {
        let query = PublishQuery {
            meaning_changed: declared(&question.meanings),
            ..query.clone()
        };
        let call = Call::new(Method::POST, &["gate"]).query(&query);
        question.document.send(server, call.text(question.bytes()))
    };
    group.iter().map(alone).collect()
}

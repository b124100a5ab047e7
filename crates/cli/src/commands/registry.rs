use std::path::Path;

use clap::{Args, Subcommand};
use formats::import::glue::Glue;
use globset::{Glob, GlobMatcher};

use super::Answer;
use crate::failure::Failure;
use crate::input::{FileEncoding, Input};
use crate::output;
use crate::registry::Registry;
use crate::registry::copy::{Contents, Plan, Writer, verify};
use crate::registry::glue::{Depth, GlueRegistry, GlueUrl};
use crate::report::counted;
use crate::report::problems::tell_note;

/// Move into Countersign's schema registry
#[derive(Args)]
pub struct RegistryCommand {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    Copy(CopyRegistry),
}

/// Copy another registry with its ids, so that stored messages still decode
#[derive(Args)]
#[command(
    after_help = "The source is only read. Running it again copies what is new.
Its credentials come from its URL, from COUNTERSIGN_REGISTRY_USERNAME and COUNTERSIGN_REGISTRY_PASSWORD, or from COUNTERSIGN_REGISTRY_TOKEN.
For OAuth, set COUNTERSIGN_REGISTRY_TOKEN_URL, COUNTERSIGN_REGISTRY_CLIENT_ID and COUNTERSIGN_REGISTRY_CLIENT_SECRET.
AWS Glue's are found as the `aws` command finds them.
Exit status: 0 if all is copied, 1 if a conflict stands in the way, 2 if it could not finish.

Examples:
  countersign registry copy https://registry.example.com --dry-run
  countersign registry copy https://registry.example.com --subject 'payments.*' --team payments
  countersign registry copy 'https://apicurio.example.com/apis/ccompat/v7?group=shop'
  countersign registry copy glue://eu-west-1/shop --suffix=-value"
)]
struct CopyRegistry {
    /// The URL of a registry with Confluent's API, glue://REGION/REGISTRY, or files with what `aws glue get-schema-version` prints
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    /// Say what would be copied, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The team that is to own the subjects, for an admin or a platform team
    #[arg(long, value_name = "SLUG")]
    team: Option<String>,
    /// Only the subjects whose name matches, and those that they refer to; may be repeated
    #[arg(long, value_name = "GLOB", value_parser = matcher)]
    subject: Vec<GlobMatcher>,
    /// Not the subjects whose name matches, unless another refers to them; may be repeated
    #[arg(long, value_name = "GLOB", value_parser = matcher)]
    exclude: Vec<GlobMatcher>,
    /// What to add to the names of Glue's schemas, such as -value
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    suffix: Option<String>,
    #[command(flatten)]
    encoding: FileEncoding,
}

fn matcher(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    Ok(Glob::new(pattern)?.compile_matcher())
}

impl RegistryCommand {
    pub fn run(self) -> Result<Answer, Failure> {
        let Action::Copy(copy) = self.action;
        copy.run()
    }
}

impl CopyRegistry {
    fn run(self) -> Result<Answer, Failure> {
        let target = Registry::own()?;
        let source = self.read(&target)?;
        source.notes.iter().for_each(|note| tell_note(note));
        if source.subjects.is_empty() {
            return Err(Failure::new("the source has no subject to copy")
                .hint("check its address, --subject and --exclude"));
        }
        let plan = Plan::new(&source, &target)?;
        plan.notes.iter().for_each(|note| tell_note(note));
        if !plan.conflicts.is_empty() {
            output::print_lines(&plan.conflicts)?;
            let count = counted(plan.conflicts.len(), "conflict");
            let failure = Failure::new(format!("found {count}, so nothing was written"));
            output::tell(&failure.hint("--exclude GLOB leaves subjects out; an id that is taken here never becomes free").render());
            return Ok(Answer::No);
        }
        if self.dry_run {
            output::print_lines(&describe(&source, &plan))?;
            return Ok(Answer::Yes);
        }
        Writer::new(&target, &plan, self.team.as_deref()).write()?;
        let mut lines = vec![format!("Copied {}", amounts(&source, &plan))];
        let (ids, wrong) = verify(&source, &target)?;
        lines.extend(
            wrong
                .iter()
                .map(|id| format!("The id {id} does not give the source's schema")),
        );
        if ids > 0 && wrong.is_empty() {
            lines.push(format!(
                "Verified {}: each gives the same schema as in the source",
                counted(ids, "id")
            ));
        }
        output::print_lines(&lines)?;
        Ok(wrong.is_empty().into())
    }

    fn read(&self, target: &Registry) -> Result<Contents, Failure> {
        let is_wanted = |name: &str| {
            let matches = |globs: &[GlobMatcher]| globs.iter().any(|glob| glob.is_match(name));
            (self.subject.is_empty() || matches(&self.subject)) && !matches(&self.exclude)
        };
        // A URL without its scheme must not be repeated as a file's name, for its password.
        let is_url = |source: &String| {
            !GlueUrl::is_meant(source)
                && (source.contains("://") || (source.contains('@') && !Path::new(source).exists()))
        };
        if self.sources.iter().any(is_url) {
            let ([url], None) = (&self.sources[..], &self.suffix) else {
                return Err(Failure::new(
                    "a registry is copied by itself, and its subjects keep their names",
                )
                .hint("give one URL and no --suffix, or only addresses and files of AWS Glue"));
            };
            let source = Registry::at(url)?;
            if source.url() == target.url() {
                return Err(Failure::new(
                    "the source is the registry that it would be copied into",
                )
                .hint("COUNTERSIGN_URL names the server to copy into"));
            }
            return Contents::read(&source, is_wanted);
        }
        let (mut glue, mut is_empty) = (Glue::default(), true);
        for source in &self.sources {
            let input = match GlueUrl::parse(source)? {
                Some(url) => {
                    let name = url.to_string();
                    let answers = GlueRegistry::open(url)?.answers(Depth::All, is_wanted)?;
                    if answers.is_empty() {
                        continue;
                    }
                    Input::fetched(name, serde_json::json!(answers).to_string().into_bytes())
                }
                None => Input::read(Path::new(source), self.encoding)?,
            };
            is_empty = false;
            glue.add(&input.bytes)
                .map_err(|problem| Failure::in_file(&input, problem))?;
        }
        if is_empty {
            return Ok(Contents::default());
        }
        let (mut schemas, notes) = glue.into_schemas()?;
        schemas.retain(|schema| is_wanted(&schema.name));
        Contents::of_glue(schemas, self.suffix.as_deref().unwrap_or(""), notes)
    }
}

fn amounts(source: &Contents, plan: &Plan) -> String {
    let subjects = counted(plan.written_subjects().len(), "subject");
    let mut text = format!("{} of {subjects}", counted(plan.additions.len(), "version"));
    if !plan.deletions.is_empty() {
        text += &format!(", with {} soft-deleted", plan.deletions.len());
    }
    match source.versions().count() - plan.additions.len() {
        0 => text,
        others => format!("{text}; {others} needed no copy"),
    }
}

fn describe(source: &Contents, plan: &Plan) -> Vec<String> {
    let additions = plan.additions.iter().map(|(name, number, version)| {
        let id = version.stored.id.map(|id| format!(", id {id}"));
        format!("copy    {name}, version {number}{}", id.unwrap_or_default())
    });
    let deletions = plan
        .deletions
        .iter()
        .map(|(name, number, _)| format!("delete  {name}, version {number}, softly"));
    let levels = plan.levels(plan.default).into_iter();
    let levels = levels.map(|(name, level)| format!("set     {name} to {}", level.as_str()));
    let summary = format!("Would copy {}", amounts(source, plan));
    additions
        .chain(deletions)
        .chain(levels)
        .chain(
            plan.presets()
                .into_iter()
                .map(|(name, _)| format!("set     the default rules and metadata of {name}")),
        )
        .chain([summary])
        .collect()
}

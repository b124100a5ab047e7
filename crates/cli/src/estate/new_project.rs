//! `init --project`: the project's file, and a workflow that gates it.

use std::path::{Path, PathBuf};

use clap::Args;

use super::project::{FILE, holds_secret};
use super::{Estate, IdPrefix};
use crate::documents::repository::{Repository, absolute};
use crate::failure::Failure;
use crate::input::{FileEncoding, Input};
use crate::output;

const WORKFLOW: &str = include_str!("../../../../docs/examples/github-workflow.yml");
const WORKFLOW_FILE: &str = ".github/workflows/contracts.yml";
const ACTION: &str = "YOUR-ORG/countersign@main";

#[derive(Args)]
pub struct NewProject {
    /// Write countersign.toml and a workflow for GitHub Actions instead
    #[arg(long, conflicts_with_all = ["name", "out"])]
    project: bool,
    /// The folder of the project's contracts [default: contracts]
    #[arg(long, value_name = "DIR", requires = "project")]
    path: Option<String>,
    /// Their source. A URL with a password is given as '${VARIABLE}'
    #[arg(long, value_name = "SOURCE", requires = "project")]
    against: Option<String>,
    /// The action that the workflow uses, such as acme/countersign@v1
    #[arg(long, value_name = "REPOSITORY@REF", requires = "project")]
    action: Option<String>,
    #[command(flatten)]
    id_prefix: IdPrefix,
    #[command(flatten)]
    estate: Estate,
}

/// A string of JSON is one of TOML and of YAML too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl NewProject {
    pub fn is_wanted(&self) -> Result<bool, Failure> {
        match self.project || self.settings().is_empty() {
            true => Ok(self.project),
            false => Err(Failure::new(
                "--id-prefix, --status, --owners and --server go with --project",
            )),
        }
    }

    fn settings(&self) -> Vec<String> {
        let Estate {
            status,
            owners,
            server,
        } = &self.estate;
        let owners = owners
            .as_ref()
            .map(|own| own.to_string_lossy().into_owned());
        let texts = [
            ("against", &self.against),
            ("id-prefix", &self.id_prefix.id_prefix),
            ("status", status),
            ("owners", &owners),
        ];
        let texts = texts
            .into_iter()
            .filter_map(|(key, value)| Some(format!("{key} = {}\n", quoted(value.as_ref()?))));
        let servers = Vec::from_iter(server.iter().map(|own| quoted(own))).join(", ");
        texts
            .chain((!server.is_empty()).then(|| format!("server = [{servers}]\n")))
            .collect()
    }

    /// The newest of the source's migrations, if it has any.
    fn baseline(&self) -> Option<String> {
        let source = Some(Path::new(self.against.as_deref()?)).filter(|own| own.exists())?;
        // A folder may still be empty. The first `sync` says what else is wrong with it.
        let input = Input::read_schema(source, FileEncoding::default()).ok()?;
        input.last_migration().map(str::to_owned)
    }

    pub fn write(&self, force: bool) -> Result<(), Failure> {
        let mut text = format!(
            "# An entry for each source. Its keys are the flags of `countersign sync`.\n[[contracts]]\npath = {}\n{}",
            quoted(self.path.as_deref().unwrap_or("contracts")),
            self.settings().concat()
        );
        if let Some(migration) = self.baseline() {
            text += &format!(
                "# The migrations up to this one have shipped.\nbaseline = {}\n",
                quoted(&migration)
            );
        }
        if holds_secret(&text) {
            return Err(
                Failure::new(format!("{FILE} holds no password, so nothing was written"))
                    .hint("name a variable: --against '${DATABASE_URL}'"),
            );
        }
        let here = absolute(Path::new(FILE));
        let repository = here.as_deref().and_then(Repository::holding);
        if let Some(top) = repository.as_ref().map(|own| &own.top)
            && here.as_deref().and_then(Path::parent) != Some(top)
        {
            return Err(
                Failure::new("GitHub finds a workflow only at the top of the repository").hint(
                    format!(
                        "run this in `{}`, and name the contracts' folder with --path",
                        top.display()
                    ),
                ),
            );
        }
        let mut workflow = self.action.as_ref().map_or(WORKFLOW.to_owned(), |own| {
            WORKFLOW.replace(ACTION, &quoted(own))
        });
        if let Some(branch) = repository.and_then(|own| own.default_branch()) {
            workflow = workflow.replace("[main]", &format!("[{}]", quoted(&branch)));
        }
        output::write_files(
            &[
                (PathBuf::from(FILE), text),
                (WORKFLOW_FILE.into(), workflow),
            ],
            force,
        )?;
        output::tell(&format!("Wrote {FILE} and {WORKFLOW_FILE}."));
        if self.action.is_none() {
            output::tell(&format!(
                "In the workflow, replace {ACTION} with the repository that holds Countersign."
            ));
        }
        output::tell(
            "Give the repository the variable COUNTERSIGN_URL and the secret COUNTERSIGN_TOKEN.",
        );
        if self.against.is_some() {
            output::tell("Then `countersign sync --add` writes the contracts.");
        }
        Ok(())
    }
}

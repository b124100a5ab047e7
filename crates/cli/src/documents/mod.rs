//! The contracts that a command sends: those in its paths, and the retirement of those that are gone.

mod git;
pub mod products;
mod statement;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use clap::Args;
use contract::{Contract, Problem};
use rayon::prelude::*;
use reqwest::Method;
use serde::Deserialize;

pub use statement::{Meanings, Statement};

use crate::failure::Failure;
use crate::input::{self, Input};
use crate::output;
use crate::remote::answers::{Bearer, Refusal, Warning};
use crate::remote::{Call, Reply, Server};
use crate::report::problems::{self, tell_note};

#[derive(Args)]
pub struct Scope {
    /// Retire each contract that was in these paths at this git ref and is gone
    #[arg(long, value_name = "GIT_REF")]
    pub since: Option<String>,
    /// The team that a platform team acts for
    #[arg(long, value_name = "SLUG")]
    pub team: Option<String>,
}

pub struct Document {
    pub input: Input,
    pub contract: Result<Contract, Problem>,
    /// Its file is gone, and the text is the server's.
    pub is_retirement: bool,
}

impl Document {
    fn new(input: Input, is_retirement: bool) -> Self {
        Self {
            contract: contract::read(&input.bytes).map(|document| document.contract),
            input,
            is_retirement,
        }
    }

    /// `name` stands in messages for the file that is gone.
    pub fn retirement(server: &Server, id: &str, name: String) -> Result<Reply<Self>, Failure> {
        let call = Call::new(Method::GET, &["contracts", id, "retirement"]);
        let fetched = server.fetch_contract(call, id)?;
        Ok(fetched.map(|bytes| Self::new(Input::fetched(name, bytes), true)))
    }

    /// Makes the call, unless the document is unreadable.
    pub fn send<T: serde::de::DeserializeOwned>(
        &self,
        server: &Server,
        call: Call,
    ) -> Result<Reply<T>, Failure> {
        match &self.contract {
            Ok(_) => server.ask(call),
            Err(problem) => Ok(Err(problem.clone().into())),
        }
    }

    pub fn tell_refusal(&self, refusal: &Refusal) {
        output::tell(&Failure::in_file(&self.input, refusal.problem()).render());
    }

    pub fn tell_warnings(&self, warnings: &[Warning]) {
        if !self.is_retirement {
            problems::tell(
                &self.input,
                &Vec::from_iter(warnings.iter().map(Warning::problem)),
            );
        }
    }
}

/// The contracts in some paths, before the server is asked anything.
pub struct Survey {
    pub documents: Vec<Document>,
    /// By id, the files in which the contracts that are gone were.
    pub gone: BTreeMap<String, PathBuf>,
    pub products: Vec<Input>,
}

impl Scope {
    pub fn survey(&self, paths: &[PathBuf]) -> Result<Survey, Failure> {
        let mut documents: Vec<Document> = Vec::new();
        let (mut gone, mut products) = (BTreeMap::new(), Vec::new());
        for path in paths {
            let former = match &self.since {
                Some(reference) => git::former_contracts(path, reference)?,
                None => Vec::new(),
            };
            // A path may be missing or empty only if it had a contract. Else it is a typing mistake.
            let inputs = match (former.is_empty(), path.is_dir(), path.exists()) {
                (false, true, _) => input::contracts_under(path)?,
                (false, _, false) => Vec::new(),
                _ => input::read_all(std::slice::from_ref(path))?,
            };
            let (found, inputs): (Vec<_>, Vec<_>) = inputs.into_iter().partition(Input::is_product);
            products.extend(found);
            documents.par_extend(
                inputs
                    .into_par_iter()
                    .map(|input| Document::new(input, false)),
            );
            for former in former {
                match Input::read(&former.file).map(|input| Document::new(input, false)) {
                    // The search of a folder passes over some files that can be published by name.
                    Ok(now) if now.contract.as_ref().is_ok_and(|own| own.id == former.id) => {}
                    // A file that no longer reads as a contract is a mistake, and no retirement.
                    Ok(now) if now.contract.is_err() && !now.input.is_product() => {
                        let is_it = |listed: &Document| listed.input.name == now.input.name;
                        if !documents.iter().any(is_it) {
                            documents.push(now);
                        }
                    }
                    _ => drop(gone.insert(former.id, former.file)),
                }
            }
        }
        for contract in documents.iter().flat_map(|document| &document.contract) {
            gone.remove(&contract.id);
        }
        Ok(Survey {
            documents,
            gone,
            products,
        })
    }

    /// Passes over data products, which promise nothing.
    pub fn documents(&self, paths: &[PathBuf], server: &Server) -> Result<Vec<Document>, Failure> {
        self.documents_of(self.survey(paths)?, paths, server)
    }

    pub fn documents_of(
        &self,
        survey: Survey,
        paths: &[PathBuf],
        server: &Server,
    ) -> Result<Vec<Document>, Failure> {
        let Survey {
            documents, gone, ..
        } = survey;
        let mut documents = one_for_each_id(documents)?;
        self.tell_if_behind(paths, &documents)?;
        // An unreadable file fails the command anyway, and may be the very contract that seems gone.
        if documents.iter().any(|document| document.contract.is_err()) {
            return Ok(documents);
        }
        for (id, file) in gone {
            if self.is_ours_to_retire(server, &id)? {
                documents.push(Document::retirement(
                    server,
                    &id,
                    file.display().to_string(),
                )??);
            }
        }
        Ok(documents)
    }

    /// Such a file is judged as a change back to its old text, which its author never meant.
    fn tell_if_behind(&self, paths: &[PathBuf], documents: &[Document]) -> Result<(), Failure> {
        let Some(reference) = &self.since else {
            return Ok(());
        };
        for path in paths {
            for file in git::left_behind(path, reference)? {
                if documents
                    .iter()
                    .any(|document| Path::new(&document.input.name) == file)
                {
                    tell_note(&format!(
                        "this branch is behind: `{reference}` has changed `{}` and the branch has not; rebase it",
                        file.display()
                    ));
                }
            }
        }
        Ok(())
    }

    /// Not if it was never published, or if its file left because another team took it over.
    fn is_ours_to_retire(&self, server: &Server, id: &str) -> Result<bool, Failure> {
        #[derive(Deserialize)]
        struct Summary {
            owner: String,
        }
        let bearer: Bearer = server.ask(Call::new(Method::GET, &["whoami"]))??;
        let owner = match server.ask(Call::new(Method::GET, &["contracts", id]))? {
            Ok(Summary { owner }) => owner,
            Err(Refusal { status: 404, .. }) => {
                tell_note(&format!(
                    "`{id}` is gone and was never published, so there is nothing to retire"
                ));
                return Ok(false);
            }
            Err(refusal) => return Err(refusal.into()),
        };
        let own_team = bearer
            .team
            .filter(|team| !team.platform)
            .map(|team| team.slug);
        let is_ours = self
            .team
            .clone()
            .or(own_team)
            .is_none_or(|team| team == owner);
        if !is_ours {
            tell_note(&format!(
                "`{id}` is gone from here, but it belongs to {owner}, so it is not retired"
            ));
        }
        Ok(is_ours)
    }
}

/// Of two texts with one id, each would pass the gate and only the last would be current.
fn one_for_each_id(documents: Vec<Document>) -> Result<Vec<Document>, Failure> {
    let mut kept: Vec<Document> = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::new();
    for document in documents {
        if let Ok(Contract { id, .. }) = &document.contract {
            let place = *places.entry(id.clone()).or_insert(kept.len());
            match kept.get(place) {
                Some(first) if first.input.bytes == document.input.bytes => continue,
                Some(first) => {
                    let names = (&first.input.name, &document.input.name);
                    return Err(Failure::new(format!(
                        "`{}` and `{}` both have the id `{id}`",
                        names.0, names.1
                    ))
                    .hint("keep one file for each contract; the server keeps its old versions"));
                }
                None => {}
            }
        }
        kept.push(document);
    }
    Ok(kept)
}

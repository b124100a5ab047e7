//! The contract that data is held against: a file, or the current version on the server.

use std::collections::HashSet;
use std::path::Path;

use contract::{Contract, problem_id};
use reqwest::Method;

use crate::failure::Failure;
use crate::input::{FileEncoding, Input, ReadOptions};
use crate::remote::{Call, Server};

const EXTENSIONS: [&str; 3] = [".yaml", ".yml", ".json"];

pub struct Promised {
    pub contract: Contract,
    /// The file, or the id.
    pub name: String,
}

impl Promised {
    pub fn read(argument: &str) -> Result<Self, Failure> {
        let path = Path::new(argument);
        let is_file = argument == "-"
            || (path.exists() && !path.is_dir())
            || EXTENSIONS
                .iter()
                .any(|extension| argument.ends_with(extension));
        let input = if is_file {
            Input::read(path, FileEncoding::default())?
        } else {
            fetch(argument)?
        };
        if let Err(problem) = contract::decode(&input.bytes)
            && matches!(
                problem.rule,
                problem_id::BAD_ENCODING | problem_id::NUL_CHARACTER
            )
        {
            return Err(Failure::in_file(&input, problem)
                .hint("save the contract as UTF-8; --encoding is that of the data"));
        }
        Ok(Self {
            contract: input.import(&ReadOptions::default())?.into_contract(),
            name: input.name,
        })
    }
}

/// The objects for which a file promises something else than the published version does. What keeps
/// that version from being read will keep the report from being taken too.
pub fn unpublished_objects(local: &Contract) -> HashSet<String> {
    let published = fetch(&local.id).and_then(|input| input.import(&ReadOptions::default()));
    let Ok(published) = published.map(|imported| imported.into_contract()) else {
        return HashSet::new();
    };
    let changes = contract::diff(&published, local).changes.into_iter();
    let changes = Vec::from_iter(changes.filter(|change| change.bump > contract::Bump::Patch));
    let paths = changes
        .iter()
        .flat_map(|change| contract::path::ancestors(&change.path));
    paths.map(str::to_owned).collect()
}

fn fetch(id: &str) -> Result<Input, Failure> {
    // A database's URL in the wrong place is not to be repeated or sent on.
    if id.contains("://") && id.contains('@') {
        return Err(Failure::new(
            "the first argument is the contract; the data's URL goes after --data",
        ));
    }
    let server = Server::configured().map_err(|failure| {
        failure.hint(format!("there is no file `{id}`, so it was taken for a contract's id; `countersign login` names the server"))
    })?;
    let call = Call::new(Method::GET, &["contracts", id, "source"]);
    Ok(Input::fetched(
        id.to_owned(),
        server.fetch_contract(call, id)??,
    ))
}

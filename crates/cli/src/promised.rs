//! The contract that data is held against: a file, or the current version on the server.

use std::collections::HashSet;
use std::path::Path;

use api::{ContractSummary, Page, PageQuery};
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
        Self::of(match is_file {
            true => Input::read(path, FileEncoding::default())?,
            false => fetch(argument)?,
        })
    }

    pub fn of(input: Input) -> Result<Self, Failure> {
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
    // A window stands for all the rows only if the published contract says so.
    let narrowed = local.objects.iter().filter(|own| {
        let mut same = published.objects.iter().filter(|it| it.name == own.name);
        own.check_window().is_some() && !same.any(|it| it.check_window() == own.check_window())
    });
    let narrowed = narrowed.map(|own| own.name.clone());
    paths.map(str::to_owned).chain(narrowed).collect()
}

/// Those that are not retired.
pub fn of_team(server: &Server, team: &str) -> Result<Vec<ContractSummary>, Failure> {
    let (mut all, mut cursor) = (Vec::<ContractSummary>::new(), None);
    loop {
        let page = PageQuery {
            limit: Some(1000),
            cursor,
        };
        let call = Call::new(Method::GET, &["contracts"]).query(&[("owner", team)]);
        let page: Page<ContractSummary> = server.ask(call.query(&page))??;
        all.extend(page.items);
        cursor = page.next;
        if cursor.is_none() {
            all.retain(|own| own.status != "retired");
            return Ok(all);
        }
    }
}

pub fn fetch(id: &str) -> Result<Input, Failure> {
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

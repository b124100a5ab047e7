//! The contract that data is held against: a file, or the current version on the server.

use std::path::Path;

use contract::Contract;
use reqwest::Method;

use crate::failure::Failure;
use crate::input::{Input, ReadOptions};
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
            Input::read(path)?
        } else {
            fetch(argument)?
        };
        Ok(Self {
            contract: input.import(&ReadOptions::default())?.into_contract(),
            name: input.name,
        })
    }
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

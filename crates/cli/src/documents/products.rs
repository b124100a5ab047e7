//! Publishes the data products that lie among the contracts.

use api::{OwnerQuery, PublishStatus, PublishedProduct};
use reqwest::Method;

use crate::failure::Failure;
use crate::input::Input;
use crate::output;
use crate::remote::{Call, Refusal, Server, warning_problem};
use crate::report::problems::{self, tell_note};

/// Returns whether all were accepted. Of two with one id, only the first is.
pub fn publish(server: &Server, products: &[Input], team: Option<&str>) -> Result<bool, Failure> {
    let mut all_accepted = true;
    let mut sent: Vec<(String, &Input)> = Vec::new();
    for input in products {
        let reply = match contract::odps::read(&input.bytes) {
            Ok((product, _)) => {
                let id = product.id.to_lowercase();
                if let Some((_, first)) = sent
                    .iter()
                    .find(|(own, first)| *own == id && first.bytes != input.bytes)
                {
                    let message = format!(
                        "`{}` and `{}` both have the id `{}`",
                        first.name, input.name, product.id
                    );
                    return Err(Failure::new(message).hint("keep one file for each data product"));
                }
                sent.push((id, input));
                let call = Call::new(Method::POST, &["products"]).query(&OwnerQuery {
                    team: team.map(str::to_owned),
                });
                server.ask::<PublishedProduct>(call.text(&input.bytes))?
            }
            Err(problem) => Err(Refusal::from(problem)),
        };
        match reply {
            Ok(published) => tell(input, &published)?,
            Err(refusal) => {
                output::tell(&Failure::in_file(input, refusal.problem()).render());
                all_accepted = false;
            }
        }
    }
    Ok(all_accepted)
}

fn tell(input: &Input, published: &PublishedProduct) -> Result<(), Failure> {
    let id = &published.id;
    problems::tell(
        input,
        &Vec::from_iter(published.warnings.iter().map(warning_problem)),
    );
    for contract in &published.unknown_contracts {
        tell_note(&format!(
            "`{id}` names the contract `{contract}`, which is not in the catalog"
        ));
    }
    output::print_lines(&[match published.status {
        PublishStatus::Unchanged => format!("Unchanged: the data product {id}"),
        _ => format!("Published the data product {id}"),
    }])
}

use std::path::PathBuf;

use api::{SubscriberQuery, Subscription};
use clap::Args;
use contract::Contract;
use contract::encoding::to_text;
use queries::Usage;
use reqwest::Method;

use super::Answer;
use crate::failure::Failure;
use crate::input::{FileEncoding, Input};
use crate::output;
use crate::remote::{self, Call, Server};
use crate::report::problems::tell_note;

#[derive(Args)]
struct Key {
    /// The contract's id
    id: String,
    /// The dashboard, model or job that reads the data
    #[arg(long)]
    name: String,
    /// The subscribing team, for an admin or a platform team
    #[arg(long, value_name = "SLUG")]
    team: Option<String>,
}

impl Key {
    fn call(&self, method: Method) -> Call {
        Call::new(
            method,
            &["contracts", &self.id, "subscriptions", &self.name],
        )
        .query(&SubscriberQuery {
            team: self.team.clone(),
        })
    }
}

/// Say which fields your team reads, so that it is asked before a change breaks them
#[derive(Args)]
#[command(
    after_help = "With neither --field nor --from it covers every field. Running it again replaces the subscription.

Examples:
  countersign subscribe orders --name revenue --purpose 'Monthly report' --field orders.total
  countersign subscribe orders --name warehouse --purpose 'Marts' --from target/manifest.json"
)]
pub struct Subscribe {
    #[command(flatten)]
    key: Key,
    /// What the team does with the data
    #[arg(long, value_name = "TEXT")]
    purpose: String,
    /// A field that it reads, such as orders.total; may be repeated
    #[arg(long, value_name = "PATH")]
    field: Vec<String>,
    /// Add the fields that this SQL file or dbt manifest reads; may be repeated
    #[arg(long, value_name = "FILE")]
    from: Vec<PathBuf>,
    /// The version that it is built against; at first the current one, later unchanged
    #[arg(long)]
    version: Option<String>,
    /// Be asked about risky changes to these fields too, such as a new allowed value
    #[arg(long)]
    strict: bool,
    /// The address of the dashboard or job; unchanged unless given, and '' for none
    #[arg(long)]
    url: Option<String>,
    #[command(flatten)]
    encoding: FileEncoding,
}

impl Subscribe {
    pub fn run(self) -> Result<Answer, Failure> {
        let server = Server::configured()?;
        let mut fields = self.field;
        let mut inputs = Vec::new();
        for path in &self.from {
            let input = Input::read(path, self.encoding)?;
            to_text(&input.bytes).map_err(|problem| Failure::in_file(&input, problem))?;
            inputs.push(input);
        }
        if !inputs.is_empty() {
            // The queries are parsed here, since their literals can be personal data.
            let call = Call::new(Method::GET, &["contracts", &self.key.id, "export"]);
            let call = call.query(&[("to", "odcs")]);
            let document = match server.fetch_contract(call, &self.key.id)? {
                Ok(text) => contract::read(&text)?,
                Err(refusal) => return remote::refused(refusal),
            };
            for input in &inputs {
                match fields_used(&document.contract, &input.bytes)? {
                    Ok(used) => {
                        used.notes.iter().for_each(|note| tell_note(note));
                        fields.extend(used.fields);
                    }
                    Err(why) => {
                        let (why, name) = (why.trim_end_matches('.'), &input.name);
                        output::tell(&Failure::new(format!("`{name}`: {why}")).render());
                        return Ok(Answer::No);
                    }
                }
            }
        }
        let body = api::Subscribe {
            purpose: self.purpose,
            fields: Some(fields),
            version: self.version,
            strict: self.strict,
            url: self.url,
        };
        remote::conclude(
            server.ask(self.key.call(Method::PUT).json(&body))?,
            describe,
        )
    }
}

fn fields_used(contract: &Contract, text: &[u8]) -> Result<Result<Usage, String>, Failure> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(queries::STACK_BYTES);
        let parsing = thread
            .spawn_scoped(scope, || queries::fields_used(contract, text))
            .map_err(|cause| Failure::new(format!("cannot start the SQL parser: {cause}")))?;
        Ok((parsing.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn describe(subscription: Subscription) -> Vec<String> {
    let Subscription {
        contract,
        team,
        name,
        fields,
        is_strict,
        missing_fields,
        ..
    } = subscription;
    for path in missing_fields {
        tell_note(&format!("`{path}` is not in the current version"));
    }
    let how = if is_strict { " strictly" } else { "" };
    let what = if fields.is_empty() {
        "every field of"
    } else {
        "these fields of"
    };
    std::iter::once(format!(
        "Subscribed `{name}` of {team}{how} to {what} {contract}"
    ))
    .chain(fields.iter().map(|path| format!("  {path}")))
    .collect()
}

/// End a subscription
#[derive(Args)]
pub struct Unsubscribe {
    #[command(flatten)]
    key: Key,
}

impl Unsubscribe {
    pub fn run(self) -> Result<Answer, Failure> {
        let Key { id, name, .. } = &self.key;
        let server = Server::configured()?;
        let reply = server.tell(self.key.call(Method::DELETE))?;
        let remains = reply.is_ok()
            && server
                .ask::<Subscription>(self.key.call(Method::GET))?
                .is_ok_and(|left| left.downstream.is_some());
        let line = match remains {
            true => format!("`{name}` lists {id} as upstream, so it now subscribes to every field"),
            false => format!("Unsubscribed `{name}` from {id}"),
        };
        remote::conclude(reply, |()| vec![line])
    }
}

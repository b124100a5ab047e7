//! A team's subscriptions. One is known by its contract and its name.

use std::collections::{HashMap, HashSet};

use api::{DeclaredSubscription, DeclaredTeam, PlanAction, Subscribe};

use super::Run;
use crate::base::contracts::Current;
use crate::base::listings::{Item, ItemKind};
use crate::base::{Error, Result, input, words};
use crate::features::subscriptions::{self, Subscription, Terms};
use crate::workflow::subscribing::{self, Owner, on_behalf};

pub(super) fn describe(contract: &str, name: &str) -> String {
    format!("subscription `{name}` to {contract}")
}

fn fields(paths: &[String]) -> String {
    match paths {
        [] => "all".to_owned(),
        paths => words::list(paths),
    }
}

fn differences(before: &Subscription, terms: &Terms) -> Vec<String> {
    let only_in = |own: &[String], other: &[String]| {
        let other: HashSet<&String> = other.iter().collect();
        words::list(own.iter().filter(|path| !other.contains(path)))
    };
    let mut found = Vec::new();
    if before.fields.is_empty() != terms.fields.is_empty() {
        let (old, new) = (fields(&before.fields), fields(&terms.fields));
        found.push(format!("fields: {old} -> {new}"));
    } else {
        for (how, paths) in [
            ("now", only_in(&terms.fields, &before.fields)),
            ("no longer", only_in(&before.fields, &terms.fields)),
        ] {
            found.extend((!paths.is_empty()).then(|| format!("{how} reads {paths}")));
        }
    }
    let link = |url: &Option<String>| url.clone().unwrap_or_else(|| "none".to_owned());
    let strict = [before.is_strict, terms.is_strict].map(|is| is.to_string());
    for (key, [old, new]) in [
        ("purpose", [before.purpose.clone(), terms.purpose.clone()]),
        ("version", [before.version.clone(), terms.version.clone()]),
        ("strict", strict),
        ("url", [link(&before.url), link(&terms.url)]),
    ] {
        if old != new {
            let [old, new] = [old, new].map(|text| words::one_line(&text, 100));
            found.push(format!("{key}: {old} -> {new}"));
        }
    }
    found
}

/// Saving also counts as the team's choice of fields, so what does not differ is not saved.
fn is_as_declared(stored: &Subscription, request: &Subscribe) -> Result<bool> {
    let declared: HashSet<&String> = request.fields.iter().flatten().collect();
    let version = request.version.as_deref().map(str::trim);
    Ok(!stored.is_discovered()
        && stored.purpose == input::text("purpose", &request.purpose)?
        && declared == stored.fields.iter().collect()
        && version.is_none_or(|version| version == stored.version)
        && stored.is_strict == request.strict
        && stored.url == input::optional_link("url", request.url.as_deref())?)
}

/// The key at fault, as near as the refusal tells.
fn place_of(place: String, declared: &DeclaredSubscription, error: &Error) -> String {
    let is_named = |path: &String| {
        let mention = format!("has no field `{path}`");
        matches!(error, Error::Invalid { message, .. } if message.contains(&mention))
    };
    match (error, declared.fields.iter().position(is_named)) {
        (Error::NotFound(_), _) => format!("{place}.contract"),
        (_, Some(index)) => format!("{place}.fields[{index}]"),
        _ => place,
    }
}

impl Run<'_> {
    pub(super) async fn subscriptions(&mut self, place: &str, team: &DeclaredTeam) -> Result<()> {
        let stored = subscriptions::held_by(self.tx, &team.slug).await?;
        let by_key = stored.iter().map(|own| ((&*own.contract, &*own.name), own));
        let stored: HashMap<(&str, &str), &Subscription> = by_key.collect();
        let mut seen = HashSet::new();
        for (index, declared) in team.subscriptions.iter().enumerate() {
            let outcome = async {
                let contract = input::line("contract", &declared.contract, 255)?;
                let name = input::url_segment("name", &declared.name, 255)?;
                if !seen.insert((contract.clone(), name.clone())) {
                    let message = format!("The {} is listed twice.", describe(&contract, &name));
                    return Err(Error::invalid("name", message));
                }
                let before = stored.get(&(&*contract, &*name)).copied();
                self.subscription(&team.slug, (&contract, &name), declared, before)
                    .await
            };
            if let Err(error) = outcome.await {
                let place = format!("{place}.subscriptions[{index}]");
                self.refuse(&place_of(place, declared, &error), error)?;
            }
        }
        Ok(())
    }

    async fn subscription(
        &mut self,
        team: &str,
        (contract, name): (&str, &str),
        declared: &DeclaredSubscription,
        before: Option<&Subscription>,
    ) -> Result<()> {
        let request = Subscribe {
            purpose: declared.purpose.clone(),
            fields: Some(declared.fields.clone()),
            version: declared.version.clone(),
            strict: declared.strict,
            url: Some(declared.url.clone().unwrap_or_default()),
        };
        let what = describe(contract, name);
        if let Some(before) = before {
            let item = Item::numbered(ItemKind::Subscription, before.id);
            self.ledger.list(team, item, false);
            if is_as_declared(before, &request)? {
                return Ok(());
            }
            // One team's own edit must not hold up the file of all the others.
            if !on_behalf::may_change(self.actor, before) {
                self.notes.push(format!(
                    "The {what} differs, and stays as it is: only {team} or an admin can change it."
                ));
                return Ok(());
            }
        }
        let current = Current::get(self.tx, contract).await?;
        let key = (&current, team, name);
        let saving = subscribing::save(self.tx, key, before, &request, Owner::ToldLater);
        let (id, terms) = saving.await?;
        let item = Item::numbered(ItemKind::Subscription, id);
        if let Some(before) = before {
            self.news.note(PlanAction::Change, team, contract, name);
            self.changed(team, &item, what, differences(before, &terms));
        } else {
            self.news.note_start(&current, team, name);
            let mut details = vec![format!("fields: {}", fields(&terms.fields))];
            details.extend(terms.is_strict.then(|| "strict".to_owned()));
            details.extend(
                current
                    .is_draft()
                    .then(|| "a draft, so nobody is asked".to_owned()),
            );
            self.added(team, item, what, details);
        }
        Ok(())
    }
}

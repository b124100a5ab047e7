//! Metabase's dashboards, and its questions, models and metrics that are on none.

mod calls;
mod databases;
mod mbql;
mod native;
mod reading;

use std::collections::{BTreeMap, BTreeSet};

use api::{ReaderKind, SourceKind};
use queries::Reader;
use serde_json::Value;

use self::mbql::{References, Wanted};
use self::reading::Reading;
use super::Search;
use super::bi::{self, Client, Miss, items, number, text};
use crate::failure::Failure;

pub fn read(mut client: Client, search: &mut Search) -> Result<(), Failure> {
    calls::sign_in(&mut client)?;
    let outcome = read_all(&client, search);
    client.sign_out();
    outcome
}

fn read_all(client: &Client, search: &mut Search) -> Result<(), Failure> {
    let mut cards = calls::list(client, "/api/card")?;
    cards.retain(|card| card["archived"] != true);
    let dashboards = calls::dashboards(client)?;
    let source = search.survey.source(SourceKind::Metabase, &client.url);
    let count = dashboards.len() + cards.len();
    search.measure(count as u64, "{pos}/{len} dashboards and questions");
    let ids = BTreeSet::from_iter(cards.iter().filter_map(|card| number(&card["id"])));
    let mut reading = Reading::new(client, source, cards, search);
    let mut shown = BTreeSet::new();
    for id in dashboards {
        match client.get(&format!("/api/dashboard/{id}")) {
            Ok(dashboard) if dashboard["archived"] == true => {}
            Ok(dashboard) => shown.extend(read_dashboard(id, &dashboard, &mut reading)),
            // It was deleted a moment ago.
            Err(Miss::Absent(_)) => {}
            Err(miss) => reading.gaps.push(miss.to_string()),
        }
        reading.search.progress.inc(1);
    }
    // Questions come first, to learn which models they build on.
    let mut alone =
        Vec::from_iter((ids.difference(&shown)).filter_map(|id| Some((*id, reading.card(*id)?))));
    reading
        .search
        .progress
        .inc((ids.len() - alone.len()) as u64);
    alone.sort_by_key(|(id, card)| (is_model(card), std::cmp::Reverse(*id)));
    for (id, card) in alone {
        let (kind, route) = match text(&card["type"]) {
            Some("metric") => (ReaderKind::Model, "metric"),
            _ if is_model(&card) => (ReaderKind::Model, "model"),
            _ => (ReaderKind::Dashboard, "question"),
        };
        let reader = Reader {
            key: format!("card/{id}"),
            name: text(&card["name"]).map_or_else(|| format!("Question {id}"), str::to_owned),
            kind,
            url: Some(format!("{}/{route}/{id}", client.url)),
            owners: owners(&card),
        };
        // The columns that a model only passes on count for those who use them.
        let wanted = match is_model(&card) && reading.is_built_on(id) {
            true => Wanted::default(),
            false => Wanted::all(),
        };
        reading.report(reader, [(id, wanted)].into(), &References::default());
        reading.search.progress.inc(1);
    }
    let gaps = reading.gaps;
    let lacks = ids.is_empty().then_some("questions");
    bi::conclude(search, source, &client.url, &gaps, lacks)
}

fn is_model(card: &Value) -> bool {
    card["dataset"] == true || matches!(text(&card["type"]), Some("model" | "metric"))
}

/// Gives the cards that it shows.
fn read_dashboard(id: u64, dashboard: &Value, reading: &mut Reading) -> Vec<u64> {
    let (mut cards, mut filtered) = (BTreeMap::<u64, Wanted>::new(), References::default());
    let mut all_owners = owners(dashboard);
    let places = ["dashcards", "ordered_cards"].iter();
    for place in places.flat_map(|key| items(&dashboard[key])) {
        let own = std::iter::once(&place["card"]).chain(items(&place["series"]));
        let own = own.filter(|card| card["archived"] != true);
        // An action's card is the model that it writes to.
        for card in own.filter(|_| place["action_id"].is_null()) {
            let Some(card_id) = number(&card["id"]) else {
                continue;
            };
            let wanted = cards.entry(card_id).or_insert_with(Wanted::all);
            for mapping in items(&place["parameter_mappings"]) {
                if number(&mapping["card_id"]).is_none_or(|own| own == card_id) {
                    let target = References::within(&mapping["target"]);
                    wanted.filters.extend(target.all_names());
                    filtered.fields.extend(target.fields);
                    filtered.foreign_keys.extend(target.foreign_keys);
                }
            }
            for owner in reading.card(card_id).iter().flat_map(|card| owners(card)) {
                if !all_owners.contains(&owner) {
                    all_owners.push(owner);
                }
            }
        }
    }
    let shown = cards.keys().copied().collect();
    for (card_id, values) in mbql::value_lists(dashboard) {
        (cards.entry(card_id).or_default().names).extend(values.all_names());
        filtered.fields.extend(values.fields);
    }
    let reader = Reader {
        key: format!("dashboard/{id}"),
        name: text(&dashboard["name"]).map_or_else(|| format!("Dashboard {id}"), str::to_owned),
        kind: ReaderKind::Dashboard,
        url: Some(format!("{}/dashboard/{id}", reading.client.url)),
        owners: all_owners,
    };
    reading.report(reader, cards, &filtered);
    shown
}

/// Its maker, its last editor, and its collection, which is often named after a team.
fn owners(item: &Value) -> Vec<String> {
    let collection = &item["collection"];
    let is_shared = collection["personal_owner_id"].is_null() && collection["is_personal"] != true;
    let mut all = vec![&item["creator"]["email"], &item["last-edit-info"]["email"]];
    all.extend(is_shared.then_some(&collection["name"]));
    all.dedup();
    (all.into_iter().filter_map(text).map(str::to_owned)).collect()
}

//! What one of the other catalog's tables is to show.
//!
//! Its readers need no account here, and nothing can be purged from its history. So a card has
//! names, dates and states, and no text that somebody typed or a tool reported.

use std::collections::{BTreeSet, HashMap};

use api::HealthState;
use contract::address::{Address, Home, Part, Place};
use contract::{Field, Level, Status, path};
use delivery::catalogs::{Card, Health, Line, Outcome, Tag};
use jiff::Timestamp;

use super::matching::{instance_at, shown_homes};
use super::settings::Settings;
use crate::base::contracts::Current;
use crate::base::db::Store;
use crate::base::proposals::{Proposal, open_proposals};
use crate::base::{Result, links, words};
use crate::features::health::{self, Coverage, Subject};
use crate::features::personal_data::{self, PiiMark};

const TWO_HOSTS: &str =
    "Its match also fits a table on another host. Say under Instances which host it is.";

pub(super) struct Wanted {
    pub(super) card: Card,
    /// False once no contract has the table.
    pub(super) is_matched: bool,
    /// Why it shows nothing, although contracts have it.
    pub(super) problem: Option<&'static str>,
    /// When the clock alone could next change it.
    pub(super) changes_at: Option<Timestamp>,
}

/// All that is shown of one contract, on any of its tables.
struct Facts {
    current: Current,
    homes: HashMap<String, Site>,
    /// The paths of the fields that hold personal data. A suspicion is not passed on.
    personal: BTreeSet<String>,
    proposals: Vec<Proposal>,
    subjects: Vec<Subject>,
    changes_at: Option<Timestamp>,
}

/// A [`Home`] that borrows nothing. `object` is a position in the contract.
struct Site {
    object: Option<usize>,
    server: String,
    address: Address,
    is_topic: bool,
}

/// Reads each contract once, however many tables it has.
pub(super) struct Cards<'a> {
    settings: &'a Settings,
    public_url: &'a str,
    facts: HashMap<String, Option<Facts>>,
}

impl<'a> Cards<'a> {
    pub(super) fn new(settings: &'a Settings, public_url: &'a str) -> Self {
        Self {
            settings,
            public_url,
            facts: HashMap::new(),
        }
    }

    pub(super) async fn of(&mut self, store: &mut Store, asset: &str) -> Result<Wanted> {
        let mut rows: Vec<(String, String)> = sql!(
            "SELECT contract, home FROM destination_tables WHERE destination = $1 AND asset = $2",
            self.settings.id,
            asset
        )
        .all(store)
        .await?;
        rows.sort();
        for (id, _) in &rows {
            if !self.facts.contains_key(id) {
                self.facts.insert(id.clone(), Facts::load(store, id).await?);
            }
        }
        // A contract may have moved on since it was matched.
        let homes = Vec::from_iter(rows.iter().filter_map(|(id, key)| {
            let facts = self.facts[id].as_ref()?;
            Some((facts, facts.home(key)?))
        }));
        let mut wanted = Wanted {
            card: Card::default(),
            is_matched: !rows.is_empty(),
            problem: None,
            changes_at: homes.iter().filter_map(|(facts, _)| facts.changes_at).min(),
        };
        let places = Vec::from_iter(homes.iter().map(|(_, home)| &home.address.place));
        if self.has_two_hosts(&places) {
            wanted.problem = Some(TWO_HOSTS);
            return Ok(wanted);
        }
        for (facts, home) in &homes {
            facts.add_to(&mut wanted.card, home, self.public_url);
        }
        let all = homes
            .iter()
            .filter_map(|(facts, home)| facts.health(home, self.public_url));
        wanted.card.health = all
            .min_by_key(|(state, _)| state.rank())
            .map(|(_, health)| health);
        Ok(wanted)
    }

    /// Unless an admin has said that both are this one, one of them is not.
    fn has_two_hosts(&self, places: &[&Place]) -> bool {
        let unsettled =
            (places.iter()).filter(|own| instance_at(own, &self.settings.instances).is_none());
        let mut pairs = unsettled.flat_map(|own| places.iter().map(move |other| (own, other)));
        pairs.any(|(own, other)| own.contradiction(other) == Some(Part::Host))
    }
}

impl Facts {
    async fn load(store: &mut Store, id: &str) -> Result<Option<Self>> {
        let Some(current) = Current::find(store, id).await? else {
            return Ok(None);
        };
        let mut reviews = personal_data::live_reviews(store, id).await?;
        reviews.retain(|review| review.mark().is_some_and(|mark| mark != PiiMark::Suspected));
        let (subjects, changes_at) = health::subjects_of(store, &current).await?;
        let objects = current.model.objects.iter().enumerate();
        let positions = HashMap::<_, _>::from_iter(objects.map(|(at, own)| (&own.name, at)));
        let site = |home: Home<'_>| Site {
            object: home.object.map(|own| positions[&own.name]),
            server: home.server.to_owned(),
            address: home.address,
            is_topic: home.is_topic,
        };
        let homes = shown_homes(&current.model).into_iter();
        let homes = homes.map(|(key, home)| (key, site(home))).collect();
        Ok(Some(Self {
            homes,
            personal: reviews.into_iter().map(|review| review.path).collect(),
            proposals: open_proposals(store, id).await?,
            current,
            subjects,
            changes_at,
        }))
    }

    fn home(&self, key: &str) -> Option<Home<'_>> {
        self.homes.get(key).map(|site| Home {
            object: site.object.map(|at| &self.current.model.objects[at]),
            server: &site.server,
            address: site.address.clone(),
            is_topic: site.is_topic,
        })
    }

    fn add_to(&self, card: &mut Card, home: &Home<'_>, public_url: &str) {
        let Current {
            id,
            version,
            owner,
            model,
            ..
        } = &self.current;
        let is_deprecated =
            model.status == Status::Deprecated || home.object.is_some_and(|own| own.deprecated);
        let remark = if is_deprecated { ", deprecated" } else { "" };
        card.tags.extend(is_deprecated.then_some(Tag::Deprecated));
        card.contracts.insert(Line {
            text: format!("{id} {version}{remark}"),
            url: Some(format!("{public_url}{}", links::contract(id))),
        });
        card.owners.insert(owner.clone().into());

        let object = home.object.map_or("", |object| object.name.as_str());
        let mut broken = BTreeSet::new();
        for proposal in &self.proposals {
            let changes = proposal.changes.iter();
            let changes =
                changes.filter(|own| own.path.is_empty() || path::is_within(&own.path, object));
            let changes = Vec::from_iter(changes);
            if !changes.is_empty() || model.stored_objects().len() < 2 {
                card.tags.insert(Tag::ChangeProposed);
                card.proposals.insert(proposal_line(proposal, public_url));
            }
            let breaking = changes
                .into_iter()
                .filter(|own| own.level == Level::Breaking);
            broken.extend(breaking.map(|own| own.path.trim_end_matches("[]")));
        }

        let mut columns = Vec::new();
        if let Some(own) = home.object {
            collect(&own.fields, object, "", &mut columns);
        }
        for (path, column, field) in columns {
            let mut tags = BTreeSet::new();
            if self.personal.contains(&path) {
                tags.insert(Tag::Pii);
                card.tags.insert(Tag::Pii);
                card.personal.insert(column.clone().into());
            }
            if field.deprecated {
                tags.insert(Tag::Deprecated);
                let sunset = field
                    .sunset
                    .map(|day| day.strftime(", until %-d %B %Y").to_string());
                card.deprecated
                    .insert(format!("{column}{}", sunset.unwrap_or_default()).into());
            }
            tags.extend(
                broken
                    .contains(path.as_str())
                    .then_some(Tag::ChangeProposed),
            );
            if !tags.is_empty() {
                card.columns.entry(column).or_default().extend(tags);
            }
        }
    }

    /// Of this object on this server. What names no object or no server counts only if it is bad news.
    fn health(&self, home: &Home<'_>, public_url: &str) -> Option<(HealthState, Health)> {
        let object = home.object.map(|object| object.name.as_str());
        let aliases = home
            .object
            .map(contract::Object::aliases)
            .unwrap_or_default();
        let is_about_it = |subject: &&Subject| {
            let (of_object, of_server) = (subject.object.as_deref(), subject.server.as_deref());
            let is_here = match of_server {
                Some(server) if home.server.is_empty() => !aliases.contains(&server),
                server => server.unwrap_or_default() == home.server,
            };
            let may_be_it =
                (of_object.is_none() || of_object == object) && (is_here || of_server.is_none());
            let is_bad_news = subject
                .findings
                .iter()
                .any(|own| own.state != HealthState::Unknown);
            subject.checked_at.is_some()
                && subject.coverage != Coverage::Retired
                && ((is_here && of_object == object) || (may_be_it && is_bad_news))
        };
        let worst = self
            .subjects
            .iter()
            .filter(is_about_it)
            .min_by_key(|own| own.state.rank())?;
        let (outcome, word) = match worst.state {
            HealthState::Healthy => (Outcome::Passed, "Healthy"),
            HealthState::Degraded => (Outcome::Passed, "Degraded"),
            HealthState::Stale => (Outcome::Failed, "Stale"),
            HealthState::Failing => (Outcome::Failed, "Failing"),
            HealthState::Unknown => (Outcome::Unknown, "Unknown"),
        };
        let cause = worst
            .findings
            .first()
            .and_then(|finding| match finding.promise {
                Some(promise) => Some(format!(", by its promise of {}", promise.as_str())),
                None => finding
                    .check
                    .as_ref()
                    .map(|_| ", by one of its checks".to_owned()),
            });
        let health = Health {
            outcome,
            summary: format!("{word}{}", cause.unwrap_or_default()),
            url: format!(
                "{public_url}{}?tab=health",
                links::contract(&self.current.id)
            ),
        };
        Some((worst.state, health))
    }
}

fn proposal_line(proposal: &Proposal, public_url: &str) -> Line {
    let Proposal {
        number,
        contract,
        version,
        ..
    } = proposal;
    let mut text = format!("Proposal {number} for {contract} {version}.");
    if proposal.runs_notice() {
        text += &format!(
            " Its deadline is {}.",
            words::exact_time(proposal.notice_ends_at)
        );
    }
    if let Some(at) = proposal.release_at.filter(|_| !proposal.release_missed) {
        text += &format!(" Its release is planned for {}.", words::exact_time(at));
    }
    let url = Some(format!("{public_url}{}", links::proposal(*number)));
    Line { text, url }
}

/// Each field with its path in the contract, and its path in the table by the stored names.
fn collect<'a>(
    fields: &'a [Field],
    parent: &str,
    stored: &str,
    found: &mut Vec<(String, String, &'a Field)>,
) {
    for field in fields {
        let mut path = format!("{parent}.{}", field.name);
        let column = format!(
            "{stored}{}",
            field.physical_name.as_ref().unwrap_or(&field.name)
        );
        let inner = format!("{column}.");
        found.push((path.clone(), column, field));
        let mut holder = Some(field);
        while let Some(own) = holder {
            collect(&own.fields, &path, &inner, found);
            path.push_str("[]");
            holder = own.items.as_deref();
        }
    }
}

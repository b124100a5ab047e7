//! What Monte Carlo's webhook says about an alert. Its texts may quote data, and are left behind.

mod signing;

use std::collections::BTreeSet;

use contract::Problem;
use contract::problem::failure;

pub use self::signing::signed_form;
use crate::import::json::{Json, list, text};
use crate::results::values::documents;

const OPEN: [&str; 4] = [
    "investigating",
    "work_in_progress",
    "no_status",
    "acknowledged",
];
const RESOLVED: [&str; 4] = ["fixed", "expected", "no_action_needed", "false_positive"];

/// An alert as it opens, or an update of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    pub alert: String,
    /// Such as `custom rule anomaly`.
    pub kind: Option<String>,
    pub url: Option<String>,
    /// None for a new alert, and for an update that leaves the status alone.
    pub status: Option<String>,
    pub subjects: BTreeSet<Subject>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    /// As in `database.schema.table`.
    pub table: String,
    pub field: Option<String>,
}

/// None for a status that is not known.
pub fn is_resolved(status: &str) -> Option<bool> {
    let is_resolved = RESOLVED.contains(&status);
    (is_resolved || OPEN.contains(&status)).then_some(is_resolved)
}

/// None for a message that is about no alert, such as a test.
pub fn read(body: &str) -> Result<Option<Event>, Problem> {
    let documents = documents(body)?;
    let [message @ Json::Object(_)] = documents.as_slice() else {
        return Err(failure("invalid-results", "a webhook is one JSON object"));
    };
    let payload = &message["payload"];
    // Monte Carlo lists the keys of an update without saying where they stand.
    let stated = |key: &str| text(&payload[key]).or_else(|| text(&message[key]));
    let Some(alert) = stated("incident_id").or_else(|| stated("alert_id")) else {
        return match payload.is_string() || payload.get("event_list").is_some() {
            true => Err(failure(
                "invalid-results",
                "`payload.incident_id` is missing",
            )),
            false => Ok(None),
        };
    };
    let kind = text(&message["type"]).and_then(|kind| {
        let kind = kind.strip_prefix("open_")?.strip_suffix("_incident")?;
        Some(kind.replace('_', " "))
    });
    let group = text(&payload["group_id"]);
    let mut subjects = BTreeSet::new();
    for event in list(&payload["event_list"]).iter().chain([payload]) {
        let own = table(event, group.as_deref());
        let compared = list(&event["rule"]["comparisons"])
            .iter()
            .filter_map(|comparison| {
                Some(Subject {
                    table: table(comparison, None).or_else(|| own.clone())?,
                    field: text(&comparison["field"]),
                })
            });
        let mut found = Vec::from_iter(compared);
        let own = own.filter(|own| found.iter().all(|other| !is_same_table(&other.table, own)));
        found.extend(own.map(|table| Subject { table, field: None }));
        subjects.extend(found);
    }
    Ok(Some(Event {
        alert,
        kind,
        url: stated("url"),
        status: stated("alert_feedback")
            .map(|status| status.to_lowercase().replace([' ', '-'], "_")),
        subjects,
    }))
}

/// A name without its schema must not stand beside the full one, since it could match another table.
fn is_same_table(full: &str, other: &str) -> bool {
    full.strip_suffix(other)
        .is_some_and(|above| above.is_empty() || above.ends_with('.'))
}

/// A table's id is `database:schema.table`. An event may give only the last part, and its alert the rest.
fn table(event: &Json, group: Option<&str>) -> Option<String> {
    let id = text(&event["full_table_id"]).or_else(|| text(&event["table_name"]))?;
    // An MCON ends in that id.
    let id = id.rsplit("++").next().unwrap_or_default();
    let id = match group.filter(|group| group.contains(':') && !id.contains(':')) {
        Some(group) if group.ends_with(&format!(".{id}")) => group.to_owned(),
        Some(group) if !id.contains('.') => format!("{group}.{id}"),
        _ => id.to_owned(),
    };
    Some(match id.rsplit_once(':') {
        Some((database, rest)) => format!("{database}.{rest}"),
        None => id,
    })
}

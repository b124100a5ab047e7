//! From the model to an ODCS document that passes the standard's JSON Schema.
//!
//! What the standard has no place for goes into `customProperties`, where the reader finds it.

mod builder;
mod quality;
mod schema;
mod servers;
mod service_levels;

use builder::{Builder, text, texts};

use super::shapes::{MEMBER, SUPPORT};
use super::vocabulary::DEFAULT_LINK_TYPE;
use crate::quantity::format_duration;
use crate::{ChangePolicy, Contract, Extra, Field, Link, LogicalType, OnSilence, Value};

/// The oldest version of the standard that can hold a contract, since more tools read it.
#[derive(Clone, Copy, PartialEq)]
enum Standard {
    V3_1,
    V3_2,
}

/// The contract as ODCS 3.1, or as 3.2 if it was that or needs it.
pub fn to_value(contract: &Contract) -> Value {
    let standard = standard_for(contract);
    let mut root = Builder::default();
    root.put(
        "apiVersion",
        text(if standard == Standard::V3_2 {
            "v3.2.0"
        } else {
            "v3.1.0"
        }),
    );
    root.put("kind", text("DataContract"));
    root.put("id", text(&contract.id));
    root.text("name", &contract.name);
    root.put(
        "version",
        text(&crate::version::first(contract.version.as_deref())),
    );
    root.put("status", text(contract.status.as_str()));
    root.text("domain", &contract.domain);
    root.text("dataProduct", &contract.data_product);
    root.map("description", description(contract));
    root.list("tags", texts(&contract.tags));
    root.map("team", team(contract));
    root.list("support", contract.contacts.iter().map(contact));
    root.list("authoritativeDefinitions", links(&contract.links));
    root.list(
        "servers",
        contract
            .servers
            .iter()
            .map(|server| servers::server(server, standard)),
    );
    root.list(
        "schema",
        contract
            .objects
            .iter()
            .map(|object| schema::object(object, standard)),
    );
    root.list(
        "slaProperties",
        contract
            .service_levels
            .iter()
            .map(service_levels::service_level),
    );
    policy(contract.policy, &mut root);
    root.custom_list("upstream", &contract.upstream);
    root.custom_text("registrySubject", &contract.registry_subject);
    root.custom_text("rateLimits", &contract.terms.rate_limits);
    root.custom_list("compliance", &contract.terms.compliance);
    root.finish(&contract.extra)
}

fn standard_for(contract: &Contract) -> Standard {
    let declared = contract
        .extra
        .get("apiVersion")
        .and_then(Value::as_str)
        .unwrap_or("");
    let is_needed = declared.trim_start_matches('v').starts_with("3.2")
        || has_newer_key(&contract.extra)
        || contract
            .objects
            .iter()
            .any(|o| has_newer_key(&o.extra) || o.fields.iter().any(needs_3_2));
    if is_needed {
        Standard::V3_2
    } else {
        Standard::V3_1
    }
}

fn has_newer_key(extra: &Extra) -> bool {
    extra
        .keys
        .iter()
        .any(|(key, _)| matches!(key.as_str(), "context" | "synonyms" | "semanticType"))
}

fn needs_3_2(field: &Field) -> bool {
    let mut allowed = field.constraints.allowed_values.iter().flatten();
    field.logical_type == Some(LogicalType::Vector)
        || schema::is_described_map(field)
        || has_newer_key(&field.extra)
        || allowed.any(|value| value.extra != Extra::default())
        || field
            .fields
            .iter()
            .chain(field.items.as_deref())
            .any(needs_3_2)
}

fn description(contract: &Contract) -> Value {
    let mut map = Builder::default();
    map.text("purpose", &contract.terms.purpose);
    map.text("usage", &contract.terms.usage);
    map.text("limitations", &contract.terms.limitations);
    map.finish(&contract.terms.extra)
}

fn team(contract: &Contract) -> Value {
    let mut team = Builder::default();
    team.text("name", &contract.owner);
    if let Some(Value::Map(others)) = contract.extra.get("team") {
        others
            .iter()
            .for_each(|(key, value)| team.put(key, value.clone()));
    }
    let members = contract.people.iter().map(|person| {
        let mut member = Builder::default();
        member.put("username", text(&person.username));
        member.text("name", &person.name);
        member.text("role", &person.role);
        member.finish_within(&person.extra, |key| MEMBER.expects(key).is_some())
    });
    team.list("members", members);
    team.finish(&Extra::default())
}

fn contact(contact: &crate::Contact) -> Value {
    let mut map = Builder::default();
    map.put("channel", text(&contact.channel));
    map.text("tool", &contact.tool);
    map.text("url", &contact.url);
    map.finish_within(&contact.extra, |key| SUPPORT.expects(key).is_some())
}

fn links(links: &[Link]) -> impl Iterator<Item = Value> {
    links.iter().map(|link| {
        let mut map = Builder::default();
        map.put("url", text(&link.url));
        map.put(
            "type",
            text(link.kind.as_deref().unwrap_or(DEFAULT_LINK_TYPE)),
        );
        map.finish(&link.extra)
    })
}

fn policy(policy: ChangePolicy, root: &mut Builder) {
    let default = ChangePolicy::default();
    let on_silence = if policy.on_silence == OnSilence::Block {
        "block"
    } else {
        "proceed"
    };
    for (name, value, is_default) in [
        (
            "noticePeriod",
            format_duration(policy.notice_period),
            policy.notice_period == default.notice_period,
        ),
        (
            "onSilence",
            on_silence.to_owned(),
            policy.on_silence == default.on_silence,
        ),
        (
            "migrationWindow",
            format_duration(policy.migration_window),
            policy.migration_window == default.migration_window,
        ),
    ] {
        if is_default {
            root.custom_if_present(name, text(&value));
        } else {
            root.custom(name, text(&value));
        }
    }
}

//! A page for people. Nothing that an author wrote can become markup or HTML in it.

use contract::quantity::format_duration;
use contract::{Contract, Field, Object, OnSilence};

pub(super) fn write(contract: &Contract) -> String {
    let mut blocks = vec![format!("# {}", text(contract.title()))];
    blocks.extend(contract.terms.purpose.as_deref().map(paragraphs));
    let list = |items: &[String]| (!items.is_empty()).then(|| items.join(", "));
    blocks.push(facts([
        ("Id", Some(contract.id.clone())),
        ("Version", contract.version.clone()),
        ("Status", Some(contract.status.as_str().into())),
        ("Owner", contract.owner.clone()),
        ("Domain", contract.domain.clone()),
        ("Data product", contract.data_product.clone()),
        ("Tags", list(&contract.tags)),
        ("Built from", list(&contract.upstream)),
    ]));
    blocks.extend(contract.objects.iter().flat_map(object));
    let mut section = |title: &str, body: String| {
        blocks.extend((!body.is_empty()).then(|| format!("## {title}\n\n{body}")))
    };
    let levels = contract.service_levels.iter().map(|level| {
        let (label, value) = level.promise.describe();
        [label, value, level.elements.join(", ")]
    });
    section(
        "Service levels",
        table(["Promise", "Value", "Measured on"], levels),
    );
    let terms = &contract.terms;
    section(
        "Terms of use",
        facts([
            ("Usage", terms.usage.clone()),
            ("Limitations", terms.limitations.clone()),
            ("Rate limits", terms.rate_limits.clone()),
            ("Compliance", list(&terms.compliance)),
        ]),
    );
    let on_silence = match contract.policy.on_silence {
        OnSilence::Block => "the change waits",
        OnSilence::Proceed => "the change goes ahead",
    };
    section(
        "Breaking changes",
        facts([
            (
                "Notice",
                Some(format_duration(contract.policy.notice_period)),
            ),
            ("If a consumer does not answer", Some(on_silence.into())),
            (
                "The old version stays supported for",
                Some(format_duration(contract.policy.migration_window)),
            ),
        ]),
    );
    let servers = contract.servers.iter().map(|server| {
        let location: Vec<String> = server
            .location
            .iter()
            .map(|(key, value)| format!("{key}: {value}"))
            .collect();
        [
            server.name.clone(),
            server.kind.clone(),
            server.environment.clone().unwrap_or_default(),
            location.join(", "),
        ]
    });
    section(
        "Servers",
        table(["Server", "Type", "Environment", "Location"], servers),
    );
    let channels = contract.contacts.iter().map(|contact| {
        [
            contact.channel.clone(),
            contact.tool.clone().unwrap_or_default(),
            contact.url.clone().unwrap_or_default(),
        ]
    });
    let people = contract.people.iter().map(|person| {
        [
            person
                .name
                .clone()
                .unwrap_or_else(|| person.username.clone()),
            person.role.clone().unwrap_or_default(),
            person.username.clone(),
        ]
    });
    section(
        "Contacts",
        table(["Who", "Kind", "Address"], channels.chain(people)),
    );
    blocks.join("\n\n") + "\n"
}

fn object(object: &Object) -> Vec<String> {
    let fields = object.all_fields();
    let name = |path: &str| path[object.name.len() + 1..].to_owned();
    let rows = fields.iter().map(|at| {
        let field = at.field;
        [
            name(&at.path),
            field.type_label(),
            if field.required { "yes" } else { "" }.into(),
            field.description.clone().unwrap_or_default(),
            promises(field).join("; "),
        ]
    });
    let of_fields = fields
        .iter()
        .flat_map(|at| at.field.quality.iter().map(|rule| (name(&at.path), rule)));
    let rules = object
        .quality
        .iter()
        .map(|rule| (String::new(), rule))
        .chain(of_fields);
    let rules = rules.map(|(field, rule)| {
        [
            rule.describe(),
            field,
            if rule.is_warning() {
                "warning"
            } else {
                "error"
            }
            .into(),
        ]
    });
    let keys = object.relationships.iter().map(|key| {
        [
            format!("{} refers to {}", key.from.join(", "), key.to.join(", ")),
            String::new(),
            "error".into(),
        ]
    });
    let blocks = [
        format!(
            "## {}{}",
            text(&object.name),
            if object.deprecated {
                " (deprecated)"
            } else {
                ""
            }
        ),
        object
            .description
            .as_deref()
            .map(paragraphs)
            .unwrap_or_default(),
        table(["Field", "Type", "Required", "Meaning", "Promises"], rows),
        table(["Quality rule", "Field", "Severity"], rules.chain(keys)),
    ];
    blocks
        .into_iter()
        .filter(|block| !block.is_empty())
        .collect()
}

fn promises(field: &Field) -> Vec<String> {
    let mut found = Vec::new();
    found.extend(field.primary_key.then(|| "primary key".to_owned()));
    found.extend(field.unique.then(|| "unique".to_owned()));
    found.extend(
        field
            .relationships
            .iter()
            .map(|key| format!("refers to {}", key.to.join(", "))),
    );
    found.extend(field.constraints.describe());
    found.extend(
        field
            .unit
            .iter()
            .chain(&field.timezone)
            .map(|unit| format!("in {unit}")),
    );
    found.extend(field.declared_pii().map(|pii| {
        pii.category
            .as_ref()
            .map_or("personal data".into(), |category| {
                format!("personal data ({category})")
            })
    }));
    found.extend(
        field
            .classification
            .iter()
            .map(|class| format!("classified {class}")),
    );
    found.extend(field.deprecated.then(|| "deprecated".to_owned()));
    found.extend(field.sunset.map(|date| format!("goes away on {date}")));
    found
}

fn facts<const N: usize>(facts: [(&str, Option<String>); N]) -> String {
    let stated = facts
        .into_iter()
        .filter_map(|(label, value)| Some(format!("- **{label}:** {}", text(&value?))));
    stated.collect::<Vec<_>>().join("\n")
}

/// Empty if there are no rows.
fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: String = rows
        .map(|cells| format!("\n| {} |", cells.map(|cell| text(&cell)).join(" | ")))
        .collect();
    if rows.is_empty() {
        rows
    } else {
        format!("| {} |\n|{}{rows}", header.join(" | "), "---|".repeat(N))
    }
}

fn paragraphs(written: &str) -> String {
    let paragraph = |written: &str| {
        let mut line = text(written);
        // At the start of a paragraph these would open a list or a rule.
        let digits = line.bytes().take_while(u8::is_ascii_digit).count();
        if line[digits..].starts_with(if digits == 0 { ['-', '+'] } else { ['.', ')'] }) {
            line.insert(digits, '\\');
        }
        line
    };
    written
        .split("\n\n")
        .map(paragraph)
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

/// On one line. An underscore inside a word is no markup, and is left alone to keep names readable.
fn text(written: &str) -> String {
    let letters: Vec<char> = written
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .chars()
        .filter(|c| !c.is_control())
        .collect();
    let is_in_word = |at: usize| {
        at > 0
            && letters[at - 1].is_alphanumeric()
            && letters
                .get(at + 1)
                .is_some_and(|next| next.is_alphanumeric())
    };
    let mut escaped = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        match letter {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if is_in_word(at) => escaped.push(letter),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => {
                escaped.extend(['\\', letter])
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}

//! Promises that a profile of the data suggests, as comments in a new contract.

use contract::{Contract, Object};
use jiff::Timestamp;
use sources::platforms::files::{ColumnProfile, Profile, Profiler};
use sources::text::counted;

use crate::report::problems::tell_note;

const HOUR: f64 = 3600.0;
/// The limits of freshness to choose among, in hours.
const AGES: [u32; 7] = [1, 6, 24, 48, 7 * 24, 31 * 24, 366 * 24];
/// How a column that dates a load is usually named, the surest first.
const LOADED: [&str; 6] = ["load", "ingest", "insert", "updat", "modif", "creat"];
const FIELD: &str = "      - ";
const KEY: &str = "        ";

/// `text` is the contract as it is exported. A table that cannot be scanned gets a note.
pub fn with_offers(text: &str, contract: &Contract, profiler: &Profiler, now: Timestamp) -> String {
    let profile = |object: &Object| match profiler(&object.name) {
        Ok(profile) => profile.filter(|own| own.rows > 0),
        Err(error) => {
            tell_note(&format!(
                "`{}` has no offers, since it has no profile: {error}",
                object.name
            ));
            None
        }
    };
    let profiles = Vec::from_iter(contract.objects.iter().map(profile));
    let mut objects = contract.objects.iter().zip(&profiles);
    let (mut offered, mut is_in_schema) = (String::new(), false);
    for block in blocks(text, |line| {
        !line.starts_with(' ') || line.starts_with("  - ")
    }) {
        if !block.starts_with(' ') {
            is_in_schema = block.starts_with("schema:");
        }
        match (is_in_schema && block.starts_with(' '))
            .then(|| objects.next())
            .flatten()
        {
            Some((object, Some(profile))) => offered += &of_object(block, object, profile),
            _ => offered += block,
        }
    }
    let profiled = contract.objects.iter().zip(&profiles);
    let ages = profiled.filter_map(|(object, own)| freshness(object, own.as_ref()?, now));
    let ages = String::from_iter(ages);
    if !ages.is_empty() {
        offered += &format!("# slaProperties:\n{ages}");
    }
    if profiles.iter().any(Option::is_some) {
        offered.insert_str(0, "# Each commented key is an offer from a profile of the data. To accept one, remove its `# `.\n");
    }
    offered
}

/// Cuts before each line that `starts` one.
fn blocks(text: &str, starts: impl Fn(&str) -> bool) -> Vec<&str> {
    let (mut cuts, mut at) = (vec![0], 0);
    for line in text.split_inclusive('\n') {
        if at > 0 && !line.trim().is_empty() && starts(line) {
            cuts.push(at);
        }
        at += line.len();
    }
    cuts.push(at);
    cuts.windows(2)
        .map(|ends| &text[ends[0]..ends[1]])
        .collect()
}

fn of_object(text: &str, object: &Object, profile: &Profile) -> String {
    let mut offered = String::new();
    for key in blocks(text, |line| !line.starts_with("     ")) {
        if !key.starts_with("    properties:") {
            offered += key;
            continue;
        }
        let mut fields = blocks(key, |line| line.starts_with(FIELD)).into_iter();
        offered.extend(fields.next());
        for (text, field) in fields.zip(&object.fields) {
            offered += text;
            let column = profile.columns.iter().find(|own| own.name == field.name);
            let lines = column.map(|own| of_column(text, own)).unwrap_or_default();
            offered.extend(lines.iter().map(|line| format!("{KEY}# {line}\n")));
        }
    }
    let mut seen = format!("it has {}", counted(profile.rows, "row"));
    if profile.skipped_lines > 0 {
        seen += &format!(
            ", and {} that fit none",
            counted(profile.skipped_lines, "line")
        );
    }
    let least = round_down(profile.rows as f64 / 2.0).max(1.0);
    format!(
        "{offered}    # quality:\n    #   - {{metric: rowCount, mustBeGreaterOrEqualTo: {least}}}  # {seen}\n"
    )
}

/// As rules, and not as `required` or `unique`, which `sync` takes from the source.
fn of_column(text: &str, column: &ColumnProfile) -> Vec<String> {
    let lacks = |key: &str| !text.contains(&format!("\n{KEY}{key}:"));
    let mut lines = Vec::new();
    if let Some(what) = &column.personal {
        lines.push(format!(
            "# It looks personal ({what}), so nothing is taken from its values."
        ));
    }
    let limits = match (column.range, column.lengths) {
        (Some([least, greatest]), _) => {
            let [least, greatest] = [0.0 - room_above(-least), room_above(greatest)];
            Some(format!("minimum: {least}, maximum: {greatest}")).filter(|_| least < greatest)
        }
        _ if !column.values.is_empty() => None,
        (_, Some([least, greatest])) if least == greatest => {
            Some(format!("minLength: {least}, maxLength: {least}"))
        }
        (_, Some([_, greatest])) => Some(format!("maxLength: {}", room_above(greatest as f64))),
        (None, None) => None,
    };
    let limits = limits.filter(|_| lacks("logicalTypeOptions"));
    lines.extend(limits.map(|own| format!("logicalTypeOptions: {{{own}}}")));
    let values = serde_json::to_string(&column.values)
        .unwrap_or_default()
        .replace("\",", "\", ");
    let rules = [
        (
            column.nulls == 0 && lacks("required"),
            "nullValues".to_owned(),
        ),
        (
            column.is_unique && lacks("primaryKey"),
            "duplicateValues".to_owned(),
        ),
        (
            !column.values.is_empty(),
            format!("invalidValues, arguments: {{validValues: {values}}}"),
        ),
    ];
    let rules = Vec::from_iter(
        rules
            .into_iter()
            .filter(|(holds, _)| *holds && lacks("quality")),
    );
    lines.extend((!rules.is_empty()).then(|| "quality:".to_owned()));
    lines.extend(
        rules
            .iter()
            .map(|(_, rule)| format!("  - {{metric: {rule}, mustBe: 0}}")),
    );
    lines
}

/// 1, 2 or 5 times a power of ten, from one below this number's own.
fn round_numbers(near: f64) -> impl DoubleEndedIterator<Item = f64> {
    let power = near.log10().floor() as i32;
    let each =
        (power - 1..=power + 1).flat_map(|power| [1, 2, 5].map(|own| format!("{own}e{power}")));
    each.filter_map(|own| own.parse().ok())
}

fn round_down(number: f64) -> f64 {
    round_numbers(number)
        .rfind(|own| *own <= number)
        .unwrap_or(0.0)
}

/// A round number well above it, and 0 for one that is not positive.
fn room_above(number: f64) -> f64 {
    match number > 0.0 {
        true => round_numbers(number)
            .find(|own| *own >= number * 1.25 && own.is_finite())
            .unwrap_or(f64::MAX),
        false => 0.0,
    }
}

/// Twice the data's age or its long pauses. An export that is months old says nothing by its age.
fn freshness(object: &Object, profile: &Profile, now: Timestamp) -> Option<String> {
    let age = |newest: f64| (now.as_second() as f64 - newest) / HOUR;
    let dated = profile
        .columns
        .iter()
        .filter_map(|own| Some((own, own.times?)));
    let rank = |(own, [newest, _]): &(&ColumnProfile, [f64; 2])| {
        let named = LOADED
            .iter()
            .position(|word| own.name.to_lowercase().contains(word));
        (
            named.unwrap_or(LOADED.len()),
            own.nulls > 0,
            age(*newest) as i64,
        )
    };
    // A time in the future, such as that of an expiry, dates no row.
    let (column, [newest, pause]) = dated
        .filter(|(_, own)| age(own[0]) > -24.0)
        .min_by_key(rank)?;
    let is_old = age(newest) > 31.0 * 24.0;
    let least = 2.0 * (pause / HOUR).max(if is_old { 12.0 } else { age(newest) });
    let (value, unit) = match AGES.into_iter().find(|hours| f64::from(*hours) >= least)? {
        hours @ ..24 => (hours, "h"),
        hours => (hours / 24, "d"),
    };
    let element = serde_json::to_string(&format!("{}.{}", object.name, column.name)).ok()?;
    let remark = if is_old {
        "  # the newest row is over a month old"
    } else {
        ""
    };
    // Other line breaks than these two would end the comment.
    (!element.contains(['\u{85}', '\u{2028}', '\u{2029}'])).then(|| {
        format!("#   - {{property: latency, value: {value}, unit: {unit}, element: {element}}}{remark}\n")
    })
}

//! OpenLineage's `columnLineage` facet. Its descriptions quote SQL, and are left behind.

use serde::{Deserialize, Serialize};

use super::text;
use crate::import::json::{Json, list};

/// A column that a job reads, and what it does for a table that the job writes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ColumnLink {
    /// The two tables, by the names that they have in the flow.
    pub input: String,
    pub output: String,
    pub from: String,
    /// `None` if it decides the rows, or goes into a column that has no name of its own.
    pub to: Option<String>,
    pub effect: Effect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Copied,
    Computed,
    Filters,
}

/// Each entry of the facet that names an input's field, with the output's column and the effect.
pub(super) fn entries(facet: &Json) -> Vec<(&Json, Option<String>, Effect)> {
    let mut all = Vec::new();
    for (name, column) in facet["fields"].as_object().into_iter().flatten() {
        // Before transformations came, one word stood for all of a column's inputs.
        let unless_stated = match is(&column["transformationType"], "IDENTITY") {
            true => Effect::Copied,
            false => Effect::Computed,
        };
        for input in list(&column["inputFields"]) {
            let effect = closest(input).unwrap_or(unless_stated);
            all.push((
                input,
                Some(name.clone()).filter(|name| is_name(name)),
                effect,
            ));
        }
    }
    let of_rows = list(&facet["dataset"]).iter();
    all.extend(of_rows.map(|input| (input, None, Effect::Filters)));
    all
}

/// Whether the facet also has the columns that only decide the rows, which many producers leave out.
pub(super) fn states_filters(facet: &Json, producer: Option<&str>) -> bool {
    let columns = facet["fields"].as_object().into_iter().flatten();
    let inputs = columns.flat_map(|(_, column)| list(&column["inputFields"]));
    let mut steps = inputs.flat_map(|input| list(&input["transformations"]));
    // Spark has stated them for as long as it has stated any transformation.
    let decides_rows = |step: &Json| {
        producer == Some("spark")
            || is(&step["type"], "INDIRECT") && !is(&step["subtype"], "CONDITIONAL")
    };
    !list(&facet["dataset"]).is_empty() || steps.any(decides_rows)
}

/// Spark calls a column without an alias by its expression, literals and all.
pub(super) fn is_name(name: &str) -> bool {
    !name.trim().is_empty() && !name.contains(['(', ')', '\'', '"', '=', ',', '<', '>', '@'])
}

fn is(value: &Json, word: &str) -> bool {
    text(value).is_some_and(|own| own.eq_ignore_ascii_case(word))
}

/// Of a field that is both carried and filtered on, the carrying counts.
fn closest(input: &Json) -> Option<Effect> {
    let effect = |step: &Json| match is(&step["type"], "INDIRECT") {
        // The condition of a `CASE` goes into the value.
        true if is(&step["subtype"], "CONDITIONAL") => Effect::Computed,
        true => Effect::Filters,
        false if is(&step["subtype"], "IDENTITY") && step["masking"] != true => Effect::Copied,
        false => Effect::Computed,
    };
    let effects = Vec::from_iter(list(&input["transformations"]).iter().map(effect));
    let computed = effects
        .contains(&Effect::Computed)
        .then_some(Effect::Computed);
    computed.or(effects.into_iter().min())
}

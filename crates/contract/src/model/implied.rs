//! What one part of a contract implies about another.

use super::{Check, Field, LogicalType, Metric, Pii, QualityRule, Threshold, Value};
use crate::{types, words};

const ANY_JSON: &str = "anyJson";

impl Pii {
    /// The personal data that a classification or a tag such as `pii` or `pii:email` declares.
    pub fn implied_by(classification: Option<&str>, tags: &[String]) -> Option<Self> {
        let labels = tags.iter().map(String::as_str).chain(classification);
        labels
            .filter_map(Self::from_label)
            .max_by_key(|pii| pii.category.is_some())
    }

    fn from_label(label: &str) -> Option<Self> {
        let words = words::split(label);
        let has = |any: &[&str]| words.iter().any(|word| any.contains(&word.as_str()));
        let personal = has(&["pii", "phi", "personally"])
            || (has(&["personal"])
                && (words.len() == 1 || has(&["data", "information", "sensitive"])));
        if !personal || has(&["no", "non", "not", "none", "false", "free"]) {
            return None;
        }
        let category = label
            .split_once([':', '='])
            .filter(|(key, _)| key.trim().eq_ignore_ascii_case("pii"))
            .map(|(_, category)| category.trim().to_lowercase())
            .filter(|category| !matches!(category.as_str(), "" | "true" | "yes"));
        Some(Self { category })
    }
}

impl Field {
    /// The logical type as stated, else as the physical type or the children show it.
    pub fn effective_type(&self) -> Option<LogicalType> {
        self.logical_type
            .or_else(|| types::logical_type_of(self.physical_type.as_deref()?))
            .or_else(|| self.keys.as_ref().map(|_| LogicalType::Map))
            .or_else(|| self.items.as_ref().map(|_| LogicalType::Array))
            .or_else(|| self.fields.first().map(|_| LogicalType::Object))
    }

    /// A column of JSON may hold any value, and the standard has no type for that. So this marks
    /// such a field, and takes the mark from one of another type.
    pub fn mark_any_json(&mut self) {
        let stored = self.physical_type.as_deref().map(types::Physical::parse);
        if stored != Some(types::Physical::Json) {
            self.extra.remove_property(ANY_JSON);
        } else if self.fields.is_empty()
            && self.items.is_none()
            && self.effective_type() == Some(LogicalType::Object)
            && self.extra.property(ANY_JSON).is_none()
        {
            self.extra.set_property(ANY_JSON, Value::Bool(true));
        }
    }
}

impl Metric {
    /// Whether it counts bad rows, so that zero is the best result.
    pub(crate) fn counts_faults(&self) -> bool {
        !matches!(self, Self::RowCount | Self::Other(_))
    }
}

impl QualityRule {
    /// Whether a failure is only a warning. Severity is free text, and anything else is an error.
    pub fn is_warning(&self) -> bool {
        let severity = self.severity.as_deref().unwrap_or("").trim().to_lowercase();
        matches!(
            severity.as_str(),
            "warning" | "warn" | "info" | "information" | "low" | "minor"
        )
    }

    /// The metric and its arguments, if a single bad row fails the rule.
    pub fn forbids(&self) -> Option<(&Metric, &[(String, Value)])> {
        let Check::Metric { metric, arguments } = &self.check else {
            return None;
        };
        let only_zero = self.thresholds.iter().any(|threshold| match *threshold {
            Threshold::Equal(n) | Threshold::AtMost(n) => n == 0.0,
            Threshold::Below(n) => !self.percent && n > 0.0 && n <= 1.0,
            _ => false,
        });
        (metric.counts_faults() && only_zero && !self.is_warning()).then_some((metric, arguments))
    }

    /// The list of a rule that allows no other value.
    pub fn allowed_values(&self) -> Option<&[Value]> {
        match self.forbids()? {
            (Metric::InvalidValues, [(key, Value::List(values))]) if key == "validValues" => {
                Some(values)
            }
            _ => None,
        }
    }
}

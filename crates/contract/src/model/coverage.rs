//! Which objects a service level is about, and what else an object's health depends on.

use std::collections::{BTreeSet, HashMap};

use super::{Check, Contract, Metric, Object, Promise, ServiceLevel, Threshold, Value};
use crate::{path, words};

impl ServiceLevel {
    /// Tells its measurement from that of another promise of the same kind on the same object.
    /// It holds no limit, so it outlives a change of one.
    pub fn key(&self) -> String {
        let elements = words::excerpt(&self.elements.join(","), 300);
        match self.promise {
            Promise::Volume { per: Some(per), .. } => format!("{elements} per {}", per.as_secs()),
            _ => elements,
        }
    }
}

impl Object {
    fn custom(&self, name: &str) -> Option<&Value> {
        let is_it = |entry: &&Value| {
            let property = entry.get("property").and_then(Value::as_str);
            property.is_some_and(|property| words::squash(property) == name)
        };
        self.extra
            .custom_properties
            .iter()
            .find(is_it)?
            .get("value")
    }

    /// The names of its copies, such as a replica's `raw.shop__orders`.
    pub fn aliases(&self) -> Vec<&str> {
        let names: Vec<&str> = match self.custom("aliases") {
            Some(Value::List(names)) => names.iter().filter_map(Value::as_str).collect(),
            Some(Value::Text(names)) => names.split(',').collect(),
            _ => Vec::new(),
        };
        let names = names.into_iter().map(str::trim);
        names.filter(|name| !name.is_empty()).collect()
    }

    /// The recent rows to which its checks are kept, as it is written.
    pub fn check_window(&self) -> Option<&Value> {
        self.custom("checkwindow")
    }

    /// Whether it says itself that it may have no rows.
    pub fn allows_empty(&self) -> bool {
        let allows_none = |threshold: &Threshold| matches!(threshold, Threshold::Equal(rows) | Threshold::AtLeast(rows) if *rows == 0.0);
        let flag = self.custom("allowempty").map(|flag| flag.to_string());
        flag.is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
            || self.quality.iter().any(|rule| {
                matches!(
                    rule.check,
                    Check::Metric {
                        metric: Metric::RowCount,
                        ..
                    }
                ) && rule.thresholds.iter().any(allows_none)
            })
    }
}

impl Contract {
    pub fn only_object(&self) -> Option<&Object> {
        self.objects.first().filter(|_| self.objects.len() == 1)
    }

    /// Whether having no rows is in order for the object.
    pub fn allows_empty(&self, object: &Object) -> bool {
        let is_promised = |(level, covered): (&ServiceLevel, Vec<usize>)| {
            level.allows_empty()
                && covered
                    .iter()
                    .any(|at| self.objects[*at].name == object.name)
        };
        let levels = || self.service_levels.iter();
        object.allows_empty()
            || (levels().any(ServiceLevel::allows_empty)
                && levels().zip(self.coverage()).any(is_promised))
    }

    /// For each service level, the positions of the objects that it covers. One that names no
    /// object of the contract covers them all.
    pub fn coverage(&self) -> Vec<Vec<usize>> {
        let all = || Vec::from_iter(0..self.objects.len());
        if self.objects.len() < 2 {
            return self.service_levels.iter().map(|_| all()).collect();
        }
        let (mut by_name, mut by_field) = (HashMap::new(), HashMap::<_, Vec<usize>>::new());
        for (at, object) in self.objects.iter().enumerate() {
            by_name.insert(object.name.to_lowercase(), at);
        }
        for (at, object) in self.objects.iter().enumerate() {
            for name in object.physical_name.iter().chain(&object.id) {
                by_name.entry(name.to_lowercase()).or_insert(at);
            }
        }
        let by_object = |element: &str| {
            let by_id = element
                .trim_start_matches(['#', '/'])
                .strip_prefix("schema/");
            let element = by_id
                .and_then(|rest| rest.split('/').next())
                .unwrap_or(element);
            path::ancestors(&element.to_lowercase()).find_map(|name| by_name.get(name).copied())
        };
        let mut elements = self.service_levels.iter().flat_map(|level| &level.elements);
        if elements.any(|element| by_object(element).is_none()) {
            for (at, object) in self.objects.iter().enumerate() {
                let fields = object.fields.iter();
                for name in fields.flat_map(|field| field.physical_name.iter().chain([&field.name]))
                {
                    by_field.entry(name.to_lowercase()).or_default().push(at);
                }
            }
        }
        let covered = |level: &ServiceLevel| {
            let mut found = BTreeSet::new();
            for element in &level.elements {
                let lower = element.to_lowercase();
                let with_field = || path::ancestors(&lower).find_map(|name| by_field.get(name));
                match by_object(element) {
                    Some(at) => found.extend([at]),
                    None => found.extend(with_field().into_iter().flatten()),
                }
            }
            match found.is_empty() {
                true => all(),
                false => Vec::from_iter(found),
            }
        };
        self.service_levels.iter().map(covered).collect()
    }
}

impl ServiceLevel {
    pub fn allows_empty(&self) -> bool {
        matches!(self.promise, Promise::Volume { rows, per: None } if rows == 0.0)
    }
}

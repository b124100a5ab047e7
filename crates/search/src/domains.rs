//! The domains that contracts and data products name, counted from their labels.

use std::collections::HashMap;

use super::FacetKind;
use super::labels::{OPEN_INCIDENT, Tally};
use super::snapshot::{Snapshot, is_alive};

/// What is retired does not count.
#[derive(Debug, Default)]
pub struct DomainCounts {
    pub name: String,
    /// The name, [folded](crate::folded).
    pub key: String,
    pub products: usize,
    /// How many of its contracts have each value of [`FacetKind::Health`].
    pub by_health: Vec<(String, usize)>,
    /// How many of its contracts have an open incident.
    pub with_open_incident: usize,
}

impl DomainCounts {
    fn count_health(&mut self, health: &str) {
        match self.by_health.iter_mut().find(|(own, _)| own == health) {
            Some((_, count)) => *count += 1,
            None => self.by_health.push((health.to_owned(), 1)),
        }
    }
}

impl Snapshot {
    /// In the order of their keys.
    pub fn domains(&self) -> &[DomainCounts] {
        self.domains.get_or_init(|| self.count_domains())
    }

    fn count_domains(&self) -> Vec<DomainCounts> {
        let (tally, all) = (Tally::new(&self.labels, &[]), &self.labels.all);
        let incident = self.labels.find(FacetKind::Incident, OPEN_INCIDENT);
        let mut found: HashMap<usize, DomainCounts> = HashMap::new();
        for (segment, alive) in &self.segments {
            for (doc, row) in (0..).zip(&segment.rows) {
                let labels = segment.labels(row);
                let of_kind = |kind| {
                    let mut numbers = labels.iter().map(|label| *label as usize);
                    numbers.find(|label| all[*label].kind == kind)
                };
                let counts = is_alive(alive.as_ref(), doc) && tally.passes(labels);
                let Some(label) = of_kind(FacetKind::Domain).filter(|_| counts) else {
                    continue;
                };
                let domain = found.entry(label).or_insert_with(|| DomainCounts {
                    name: all[label].spelling.clone(),
                    key: all[label].value.clone(),
                    ..DomainCounts::default()
                });
                domain.products += usize::from(row.is_product);
                domain.with_open_incident +=
                    usize::from(incident.is_some_and(|own| labels.contains(&own)));
                if let Some(health) = of_kind(FacetKind::Health) {
                    domain.count_health(&all[health].value);
                }
            }
        }
        let mut domains = Vec::from_iter(found.into_values());
        domains.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        domains
    }
}

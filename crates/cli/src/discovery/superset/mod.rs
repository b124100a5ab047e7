//! Superset's dashboards, and its charts that are on none.

mod calls;
mod datasets;
mod parameters;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use api::{Doubt, ReaderKind, SourceKind};
use queries::Reader;
use serde_json::Value;

use self::datasets::Datasets;
use self::parameters::Use;
use super::Search;
use super::bi::{self, Client, Miss, items, number, text};
use crate::failure::Failure;

/// What one reader uses, by dataset.
type Uses = BTreeMap<u64, Use>;

pub fn read(mut client: Client, search: &mut Search) -> Result<(), Failure> {
    calls::sign_in(&mut client)?;
    let mut gaps = Vec::new();
    let charts = calls::list(&client, "chart", &mut gaps)?;
    let dashboards = calls::list(&client, "dashboard", &mut gaps)?;
    let source = search.survey.source(SourceKind::Superset, &client.url);
    let mut reading = Reading {
        client: &client,
        datasets: Datasets::new(&client, source, search),
        emails: None,
        charts: &charts,
        gaps,
    };
    let (mut on_dashboard, mut alone) = (HashMap::<u64, Vec<u64>>::new(), Vec::new());
    for (id, chart) in &charts {
        let own = items(&chart["dashboards"]).iter();
        let own = own.filter_map(|dashboard| number(&dashboard["id"]));
        let own = Vec::from_iter(own.filter(|own| dashboards.contains_key(own)));
        if own.is_empty() {
            alone.push(*id);
        }
        for dashboard in own {
            on_dashboard.entry(dashboard).or_default().push(*id);
        }
    }
    let count = dashboards.len() + alone.len();
    search.measure(count as u64, "{pos}/{len} dashboards and charts");
    for (id, dashboard) in &dashboards {
        let own = on_dashboard.remove(id).unwrap_or_default();
        let mut uses = reading.of_charts(&own, search);
        reading.add_filters(*id, &own, &mut uses, search);
        let title = text(&dashboard["dashboard_title"]);
        let owned = std::iter::once(dashboard).chain(own.iter().map(|id| &charts[id]));
        let reader = Reader {
            key: format!("dashboard/{id}"),
            name: title.map_or_else(|| format!("Dashboard {id}"), str::to_owned),
            kind: ReaderKind::Dashboard,
            url: Some(format!("{}/superset/dashboard/{id}/", client.url)),
            owners: reading.owners(owned),
        };
        reading.datasets.report(reader, uses, search);
        search.progress.inc(1);
    }
    for id in alone {
        let uses = reading.of_charts(&[id], search);
        let title = text(&charts[&id]["slice_name"]);
        let reader = Reader {
            key: format!("chart/{id}"),
            name: title.map_or_else(|| format!("Chart {id}"), str::to_owned),
            kind: ReaderKind::Dashboard,
            url: Some(format!("{}/explore/?slice_id={id}", client.url)),
            owners: reading.owners([&charts[&id]].into_iter()),
        };
        reading.datasets.report(reader, uses, search);
        search.progress.inc(1);
    }
    let gaps = [reading.gaps, reading.datasets.gaps].concat();
    let lacks = charts.is_empty().then_some("charts");
    bi::conclude(search, source, &client.url, &gaps, lacks)
}

struct Reading<'a> {
    client: &'a Client,
    datasets: Datasets<'a>,
    /// By user, once a list has lacked one.
    emails: Option<HashMap<u64, String>>,
    charts: &'a BTreeMap<u64, Value>,
    gaps: Vec<String>,
}

impl Reading<'_> {
    /// With the charts that these draw as layers.
    fn of_charts(&mut self, charts: &[u64], search: &mut Search) -> Uses {
        let (mut uses, mut seen, mut left) = (Uses::new(), BTreeSet::new(), charts.to_vec());
        while let Some(id) = left.pop() {
            let Some(chart) = self.charts.get(&id).filter(|_| seen.insert(id)) else {
                continue;
            };
            let parameters = embedded(&chart["params"]);
            left.extend(parameters::layers(&parameters));
            let Some(dataset_id) = dataset_of(chart) else {
                let (place, source) = (format!("chart {id}"), self.datasets.source);
                (search.survey).unread(source, &place, "it has no dataset");
                continue;
            };
            let Some(dataset) = self.datasets.get(dataset_id, search) else {
                continue;
            };
            let own = match text(&chart["viz_type"]) {
                _ if !parameters.is_object() => Use::whole(Doubt::Unparsed),
                kind => Use::of_chart(kind.unwrap_or_default(), &parameters, &dataset),
            };
            uses.entry(dataset_id).or_default().add(own);
        }
        uses
    }

    /// A filter takes its values from one dataset, and applies to every chart that has its column.
    fn add_filters(&mut self, id: u64, charts: &[u64], uses: &mut Uses, search: &mut Search) {
        let metadata = match self.client.get(&format!("/api/v1/dashboard/{id}")) {
            Ok(answer) => embedded(&answer["result"]["json_metadata"]),
            // It was deleted a moment ago.
            Err(Miss::Absent(_)) => return,
            Err(miss) => return self.gaps.push(miss.to_string()),
        };
        let lists = ["native_filter_configuration", "chart_customization_config"];
        for filter in lists.iter().flat_map(|key| items(&metadata[key])) {
            for target in items(&filter["targets"]) {
                let own = number(&target["datasetId"]);
                if let Some((own, dataset)) =
                    own.and_then(|own| Some((own, self.datasets.get(own, search)?)))
                {
                    let used = Use::of_filter(filter, target, &dataset);
                    uses.entry(own).or_default().add(used);
                }
                let Some(column) = text(&target["column"]["name"]) else {
                    continue;
                };
                let excluded = items(&filter["scope"]["excluded"]);
                let charts = charts
                    .iter()
                    .filter(|id| !excluded.iter().any(|e| e == *id));
                for other in charts.filter_map(|id| dataset_of(&self.charts[id])) {
                    if let Some(dataset) = self.datasets.get(other, search) {
                        uses.entry(other).or_default().name(column, &dataset);
                    }
                }
            }
        }
    }

    fn owners<'v>(&mut self, owned: impl Iterator<Item = &'v Value>) -> Vec<String> {
        let mut all = Vec::new();
        for owner in owned.flat_map(|own| items(&own["owners"])) {
            let email = text(&owner["email"]).map(str::to_owned).or_else(|| {
                let emails = self
                    .emails
                    .get_or_insert_with(|| calls::emails(self.client));
                emails.get(&number(&owner["id"])?).cloned()
            });
            all.extend(email.filter(|email| !all.contains(email)));
        }
        all
    }
}

fn dataset_of(chart: &Value) -> Option<u64> {
    let is_dataset = text(&chart["datasource_type"]).is_none_or(|kind| kind == "table");
    number(&chart["datasource_id"]).filter(|_| is_dataset)
}

/// Superset keeps JSON in texts. One that holds none gives null.
fn embedded(value: &Value) -> Value {
    let parsed = value.as_str().map(serde_json::from_str);
    parsed.and_then(Result::ok).unwrap_or_default()
}

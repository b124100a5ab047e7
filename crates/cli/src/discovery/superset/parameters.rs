//! What a chart's or a filter's parameters use of a dataset.
//!
//! Each kind of chart has keys of its own. So any text that names a column or a metric counts,
//! unless its key says that it is a caption or a choice.

use std::collections::BTreeSet;

use api::Doubt;
use serde_json::Value;

use super::datasets::Dataset;
use super::embedded;
use crate::discovery::bi::{items, number, text};

/// Superset's own kinds of chart, by how their names begin. A plug-in may query anything.
const KINDS: &str = "ag-grid-table area bar big_number box_plot bubble bullet cal_heatmap chord \
    compare country_map deck_ dist_bar dual_line echarts_ event_flow filter_box funnel gantt_chart \
    gauge_chart graph_chart handlebars heatmap histogram horizon line mapbox mixed_timeseries \
    paired_ttest para partition pie pivot_table pop_kpi radar rose sankey sunburst table time_pivot \
    time_table tree_chart treemap waterfall word_cloud world_map";
/// How the keys of captions, choices and filters' values end.
const NOT_NAMES: &str = "title label header format type unit mode scheme position orientation \
    style sort_series comparator val url_params queryfields annotation_layers";
/// Here a text that names no column is run as SQL.
const COLUMNS_OR_SQL: &str =
    "groupby groupby_b groupbyRows groupbyColumns columns all_columns series entity x_axis";
const SQL: [&str; 2] = ["where", "having"];

#[derive(Default)]
pub struct Use {
    pub columns: BTreeSet<String>,
    pub expressions: BTreeSet<String>,
    /// Why all of the dataset counts.
    pub doubt: Option<Doubt>,
}

impl Use {
    pub fn whole(doubt: Doubt) -> Self {
        Self {
            doubt: Some(doubt),
            ..Self::default()
        }
    }

    pub fn of_chart(kind: &str, parameters: &Value, dataset: &Dataset) -> Self {
        // A table keeps the settings of the mode that it is not in.
        let unused: &[&str] = match text(&parameters["query_mode"]) {
            Some("raw") => &["groupby", "metrics", "percent_metrics"],
            Some("aggregate") => &["all_columns", "order_by_cols"],
            _ => &[],
        };
        let mut used = Self::default();
        for (key, value) in parameters.as_object().into_iter().flatten() {
            if !unused.contains(&key.as_str()) {
                used.scan(key, value, dataset);
            }
        }
        let is_known = KINDS.split(' ').any(|known| kind.starts_with(known));
        let is_empty = used.columns.is_empty() && used.expressions.is_empty();
        if !is_known || (is_empty && layers(parameters).is_empty()) {
            used.doubt = Some(Doubt::Unstated);
        }
        // The main time column stands in for one that is none.
        let time = text(&parameters["granularity_sqla"]);
        if dataset.always_filters_time || time.is_some_and(|time| !dataset.is_time(time)) {
            used.name(dataset.main_time.as_deref().unwrap_or_default(), dataset);
        }
        used
    }

    /// What a dashboard's filter uses to offer its values.
    pub fn of_filter(filter: &Value, target: &Value, dataset: &Dataset) -> Self {
        let mut used = Self::default();
        used.scan("name", &target["column"]["name"], dataset);
        used.scan("name", &filter["controlValues"]["sortMetric"], dataset);
        for key in ["adhoc_filters", "granularity_sqla", "sortMetric"] {
            used.scan(key, &filter[key], dataset);
        }
        // These let the viewer choose among columns.
        let choices = dataset.columns.iter();
        let choices = choices.filter(|(_, column)| match text(&filter["filterType"]) {
            Some("filter_timecolumn") => column.is_time,
            Some(kind) => kind.ends_with("groupby") && column.is_dimension,
            None => false,
        });
        for (name, _) in choices {
            used.name(name, dataset);
        }
        used
    }

    pub fn add(&mut self, other: Self) {
        self.columns.extend(other.columns);
        self.expressions.extend(other.expressions);
        self.doubt = self.doubt.or(other.doubt);
    }

    /// Counts the column and the metric of this name, and says whether there is one.
    pub fn name(&mut self, name: &str, dataset: &Dataset) -> bool {
        let (column, metric) = (dataset.columns.get(name), dataset.metrics.get(name));
        match column.map(|column| &column.expression) {
            Some(Some(expression)) => self.expressions.extend([expression.clone()]),
            Some(None) => self.columns.extend([name.to_owned()]),
            None => {}
        }
        self.expressions.extend(metric.cloned());
        column.is_some() || metric.is_some()
    }

    fn name_or_sql(&mut self, written: &str, dataset: &Dataset) {
        if !self.name(written, dataset) && written != "__timestamp" {
            self.expressions.insert(written.to_owned());
        }
    }

    fn scan(&mut self, key: &str, value: &Value, dataset: &Dataset) {
        let folded = key.to_lowercase();
        if key != "mapbox_label" && NOT_NAMES.split(' ').any(|end| folded.ends_with(end)) {
            return;
        }
        match value {
            Value::String(written) if written.trim().is_empty() => {}
            // Each is JSON: a name and a direction.
            Value::String(_) if key == "order_by_cols" => {
                self.scan("name", &embedded(value), dataset);
            }
            Value::String(written)
                if SQL.contains(&key) || COLUMNS_OR_SQL.split(' ').any(|own| own == key) =>
            {
                self.name_or_sql(written, dataset);
            }
            Value::String(written) => {
                self.name(written, dataset);
            }
            Value::Array(list) => list.iter().for_each(|item| self.scan(key, item, dataset)),
            // A metric or a filter keeps what was last entered in its other tab.
            Value::Object(_) if value["expressionType"] == "SIMPLE" => {
                self.scan("columns", &value["column"]["column_name"], dataset);
                self.scan("subject", &value["subject"], dataset);
            }
            Value::Object(parts) => match text(&value["sqlExpression"]) {
                Some(sql) => self.name_or_sql(sql, dataset),
                None => (parts.iter()).for_each(|(key, part)| self.scan(key, part, dataset)),
            },
            _ => {}
        }
    }
}

/// The other charts that a chart draws.
pub fn layers(parameters: &Value) -> Vec<u64> {
    let annotations = items(&parameters["annotation_layers"]).iter();
    let annotations = annotations
        .filter(|layer| text(&layer["sourceType"]).is_some_and(|source| source != "NATIVE"))
        .map(|layer| &layer["value"]);
    let all = items(&parameters["deck_slices"]).iter().chain(annotations);
    all.filter_map(number).collect()
}

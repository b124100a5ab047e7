//! Tables and history come from the API's lists, which cost nothing and need no region.

use jiff::Timestamp;
use reqwest::{Method, StatusCode};
use serde_json::Value;

use super::api::BigQuery;
use super::dialect::GoogleSql;
use super::schema;
use crate::driver::inspection::time;
use crate::warehouse::catalog::{Catalog, Described};
use crate::warehouse::http::{items, text};
use crate::warehouse::{Client, Fault, Scope, TAG, cells, in_brackets, refusal};
use crate::{Dialect, Extent, PastQuery, Row};

/// How many tables are asked for with one token.
const BATCH: usize = 200;

impl BigQuery {
    /// `steps` end in `datasets` or `tables`, and `kind` is that word's singular.
    fn names(&mut self, steps: &[&str], kind: &str) -> Result<Vec<String>, Fault> {
        let (reference, id) = (format!("{kind}Reference"), format!("{kind}Id"));
        let mut names = Vec::new();
        self.pages(steps, &[], |page| {
            let all = items(&page[format!("{kind}s")]).iter();
            names.extend(all.map(|own| text(&own[&reference][&id]).to_owned()));
        })?;
        Ok(names)
    }

    /// Those that are there.
    fn add_tables(
        &mut self,
        catalog: &mut Catalog,
        at: [&str; 2],
        names: &[String],
    ) -> Result<(), Fault> {
        let [project, dataset] = at;
        for some in names.chunks(BATCH) {
            let requests = some.iter().map(|name| {
                self.request(
                    Method::GET,
                    &[project, "datasets", dataset, "tables", name],
                    &[],
                )
            });
            let requests = requests.collect::<Result<_, _>>()?;
            for reply in self.http.send_all(requests)? {
                if reply.status == StatusCode::NOT_FOUND {
                    continue;
                }
                let table = self.body(reply)?;
                let name = text(&table["tableReference"]["tableId"]).to_owned();
                let table = schema::table(&table);
                if !table.columns.is_empty() {
                    catalog.0.insert((dataset.to_owned(), name), table);
                }
            }
        }
        Ok(())
    }
}

impl Client for BigQuery {
    fn run(&mut self, sql: &str, max_rows: usize) -> Result<Vec<Row>, Fault> {
        self.answer(sql, max_rows)
    }

    /// A job may be a whole script, so BigQuery itself is asked what this one is.
    fn vet(&mut self, sql: &str) -> Result<String, Fault> {
        let job = match self.insert(&in_brackets(sql), true) {
            Err(Fault::Row { message, .. }) => return Err(Fault::Query(message)),
            job => job?,
        };
        match text(&job["statistics"]["query"]["statementType"]) {
            "SELECT" => Ok(in_brackets(sql)),
            _ => Err(refusal("is not one query")),
        }
    }

    fn tables(&mut self, scope: &Scope, name: Option<&str>) -> Result<Catalog, Fault> {
        let project = scope.database.as_deref().unwrap_or("");
        let datasets = match &scope.schema {
            Some(dataset) => vec![dataset.clone()],
            None => self.names(&[project, "datasets"], "dataset")?,
        };
        let mut catalog = Catalog::default();
        // Names are exact here, so the tables are listed only if the name is not one.
        if let Some(name) = name {
            for dataset in &datasets {
                self.add_tables(&mut catalog, [project, dataset], &[name.to_owned()])?;
            }
            if !catalog.0.is_empty() {
                return Ok(catalog);
            }
        }
        for dataset in &datasets {
            let mut names = match self.names(&[project, "datasets", dataset, "tables"], "table") {
                Err(Fault::Query(why)) if name.is_some() && why.contains("Dataset") => Vec::new(),
                names => names?,
            };
            names.retain(|own| name.is_none_or(|name| own.to_lowercase() == name.to_lowercase()));
            self.add_tables(&mut catalog, [project, dataset], &names)?;
        }
        Ok(catalog)
    }

    fn describe(&mut self, _: &Scope, _: &mut Catalog) -> Result<(), Fault> {
        Ok(())
    }

    fn history(
        &mut self,
        since: Timestamp,
        each: &mut dyn FnMut(PastQuery),
    ) -> Result<Extent, Fault> {
        let start = since.as_millisecond().to_string();
        let query = [
            ("allUsers", "true"),
            ("projection", "full"),
            ("stateFilter", "done"),
            ("minCreationTime", &start),
        ];
        let mut projects = vec![self.project.clone(), self.billing_project.clone()];
        projects.dedup();
        let mut hidden = 0;
        for project in &projects {
            self.pages(&[project, "jobs"], &query, |page| {
                for job in items(&page["jobs"]) {
                    hidden += u64::from(job["configuration"].is_null());
                    past_query(job, project).into_iter().for_each(&mut *each);
                }
            })?;
        }
        let gap = format!(
            "BigQuery hides {} of other users; grant this account the role BigQuery Resource Viewer",
            crate::text::counted(hidden, "job")
        );
        Ok(Extent {
            since: Some(since),
            gaps: Vec::from_iter((hidden > 0).then_some(gap)),
        })
    }

    /// A table's own time also moves with its description. That of its partitions does not.
    fn last_change(&mut self, table: &Described) -> Result<Option<Timestamp>, Fault> {
        let Some((dataset, name)) = table
            .sql
            .rsplit_once("`.`")
            .filter(|_| table.view.is_none())
        else {
            return Ok(None);
        };
        let sql = format!(
            "SELECT UNIX_SECONDS(MAX(last_modified_time)) FROM {dataset}`.INFORMATION_SCHEMA.PARTITIONS
            WHERE table_name = {}",
            GoogleSql.string(name.trim_end_matches('`'))
        );
        Ok(self
            .run(&sql, 1)?
            .first()
            .and_then(|row| time(Some(cells::<1>(row)[0]))))
    }

    /// A dry run sees through views, and needs no right to list the policies.
    fn has_row_policy(&mut self, place: [&str; 3], sql: &str) -> Result<bool, Fault> {
        let job = self.insert(&format!("SELECT * FROM {sql}"), true);
        let is_applied = |job: Value| {
            job["statistics"]["rowLevelSecurityStatistics"]["rowLevelSecurityApplied"] == true
        };
        if job.is_ok_and(is_applied) {
            return Ok(true);
        }
        let [project, dataset, name] = place;
        let steps = [
            project,
            "datasets",
            dataset,
            "tables",
            name,
            "rowAccessPolicies",
        ];
        let request = self.request(Method::GET, &steps, &[])?;
        let list = self.body(self.http.send(request)?)?;
        Ok(!items(&list["rowAccessPolicies"]).is_empty())
    }
}

/// `None` unless it is another program's query, which succeeded.
fn past_query<'a>(job: &'a Value, project: &'a str) -> Option<PastQuery<'a>> {
    let (configuration, query) = (&job["configuration"], &job["configuration"]["query"]);
    let has_failed = job["errorResult"].is_object() || job["status"]["errorResult"].is_object();
    if has_failed || configuration["labels"]["application"] == TAG {
        return None;
    }
    let created = text(&job["statistics"]["creationTime"]).parse().ok();
    Some(PastQuery {
        search_path: &[],
        sql: query["query"].as_str()?,
        user: job["user_email"].as_str(),
        database: query["defaultDataset"]["projectId"]
            .as_str()
            .or(Some(project)),
        schema: query["defaultDataset"]["datasetId"].as_str(),
        at: created.and_then(|millis| Timestamp::from_millisecond(millis).ok()),
        calls: 1,
        is_cut_off: false,
    })
}

//! A project's YAML: `dbt_project.yml`, and the files that describe models, sources and exposures.

use std::borrow::Cow;
use std::collections::HashMap;

use contract::Problem;
use serde_json::{Map, Value as Json};

use super::project::text;
use crate::File;

const MAX_REPEATED_KEYS: usize = 100;

pub(super) fn parse(file: &File) -> Result<Json, String> {
    let is_blank =
        |line: &str| matches!(line.trim().chars().next(), None | Some('#')) || line == "---";
    if file.text.lines().all(is_blank) {
        return Ok(Json::Null);
    }
    let (mut text, mut repeats) = (Cow::Borrowed(file.text), 0..MAX_REPEATED_KEYS);
    let value = loop {
        match contract::yaml::parse_value(&text) {
            Ok(value) => break value,
            Err(problem) => {
                let number = repeats.next();
                let mended = number.and_then(|number| hide_earlier_key(&text, &problem, number));
                text = Cow::Owned(mended.ok_or_else(|| problem.to_string())?);
            }
        }
    };
    serde_json::from_str(&contract::yaml::to_json(&value)).map_err(|cause| cause.to_string())
}

/// dbt takes the last value of a key that is written twice.
fn hide_earlier_key(text: &str, problem: &Problem, number: usize) -> Option<String> {
    let place = problem
        .position
        .filter(|_| problem.rule == "duplicate-key")?;
    let mut lines = Vec::from_iter(text.split('\n').map(Cow::Borrowed));
    let column = place.column.checked_sub(1)?;
    let key = |line: &str| Some(line.get(column..)?.split_once(':')?.0.to_owned());
    let (later, before) = lines.get_mut(..place.line)?.split_last_mut()?;
    let repeated = key(later)?;
    let earlier = before
        .iter_mut()
        .rfind(|line| key(line).as_ref() == Some(&repeated))?;
    earlier
        .to_mut()
        .insert_str(column, &format!("overridden_{number}_"));
    Some(lines.join("\n"))
}

pub(super) fn list(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The root project or one of its packages.
pub(super) struct Package<'a> {
    pub(super) name: String,
    /// Its folder, with a closing `/` unless it is the root.
    pub(super) folder: &'a str,
    pub(super) settings: Json,
    pub(super) files: Vec<File<'a>>,
    /// What its property files list, by the kind of thing: each entry with the file's path.
    pub(super) described: HashMap<String, Vec<(&'a str, Json)>>,
}

impl<'a> Package<'a> {
    /// The files of a kind such as `model`, each with its path from the folder of that kind.
    pub(super) fn files_of(&self, kind: &str) -> Vec<(&'a str, File<'a>)> {
        let former = match kind {
            "model" => "source-paths",
            "seed" => "data-paths",
            _ => "",
        };
        let stated = self
            .settings
            .get(format!("{kind}-paths"))
            .or(self.settings.get(former));
        let folders = match stated {
            Some(stated) => list(stated).iter().filter_map(text).collect(),
            None if kind == "analysis" => vec!["analyses".to_owned()],
            None => vec![format!("{kind}s")],
        };
        let within = |file: &File<'a>| {
            let path = &file.path[self.folder.len()..];
            let mut folders = folders
                .iter()
                .map(|each| each.trim_start_matches("./").trim_end_matches('/'));
            let inner = folders.find_map(|folder| match folder {
                "" | "." => Some(path),
                _ => path.strip_prefix(folder)?.strip_prefix('/'),
            });
            Some((inner?, *file))
        };
        self.files.iter().filter_map(within).collect()
    }

    /// Returns the files that cannot be read, and why.
    pub(super) fn read_properties(&mut self) -> Vec<(String, String)> {
        let mut files = ["model", "seed", "snapshot"]
            .map(|kind| self.files_of(kind))
            .concat();
        files.retain(|(path, _)| path.ends_with(".yml") || path.ends_with(".yaml"));
        files.sort_by_key(|(_, file)| file.path);
        files.dedup_by_key(|(_, file)| file.path);
        let mut faults = Vec::new();
        for (_, file) in files {
            match parse(&file) {
                Ok(Json::Object(kinds)) => {
                    for (kind, entries) in kinds {
                        let entries = list(&entries)
                            .iter()
                            .map(|entry| (file.path, entry.clone()));
                        self.described.entry(kind).or_default().extend(entries);
                    }
                }
                Ok(_) => {}
                Err(cause) => faults.push((file.path.to_owned(), cause)),
            }
        }
        faults
    }

    pub(super) fn described(&self, kind: &str) -> &[(&'a str, Json)] {
        self.described.get(kind).map_or(&[], Vec::as_slice)
    }

    /// Adds what `dbt_project.yml` sets on the way to a node, such as `models`, `shop`, `marts`.
    pub(super) fn configure(&self, way: &[&str], config: &mut Json) {
        let mut level = &self.settings;
        for step in way {
            level = &level[step];
            merge(config, level);
        }
    }
}

/// A folder of models may be called anything, so only these keys are settings.
const KEYS: [&str; 14] = [
    "enabled",
    "schema",
    "dataset",
    "database",
    "project",
    "alias",
    "target_schema",
    "target_database",
    "group",
    "meta",
    "pre-hook",
    "pre_hook",
    "post-hook",
    "post_hook",
];

/// The later wins, but `meta` and hooks add up.
pub(super) fn merge(config: &mut Json, later: &Json) {
    for (key, value) in later.as_object().into_iter().flatten() {
        let key = key.trim_start_matches('+');
        let is_folder = key != "meta" && value.as_object().is_some_and(|keys| !keys.is_empty());
        if key.ends_with("hook") && KEYS.contains(&key) {
            config[key] = Json::Array(vec![config[key].take(), value.clone()]);
        } else if key == "meta" {
            let both = [&config[key], value]
                .into_iter()
                .filter_map(Json::as_object);
            config[key] = Map::from_iter(both.flat_map(Map::clone)).into();
        } else if KEYS.contains(&key) && !is_folder {
            config[key] = value.clone();
        }
    }
}

/// A model or one of its versions, as a property file describes it.
pub(super) struct Description<'a> {
    pub(super) name: String,
    pub(super) version: Option<String>,
    pub(super) is_older_version: bool,
    pub(super) entries: Vec<&'a Json>,
}

/// By the name of the model's file.
pub(super) fn descriptions<'a>(entries: &'a [(&str, Json)]) -> HashMap<String, Description<'a>> {
    let mut all = HashMap::new();
    for (_, entry) in entries {
        let Some(name) = text(&entry["name"]) else {
            continue;
        };
        let versions = list(&entry["versions"]);
        let number = |version: &&Json| text(&version["v"]).and_then(|v| v.parse::<f64>().ok());
        let highest = versions
            .iter()
            .max_by(|a, b| number(a).unwrap_or(0.).total_cmp(&number(b).unwrap_or(0.)));
        let latest = text(&entry["latest_version"]).or(highest.and_then(|each| text(&each["v"])));
        if versions.is_empty() {
            let description = Description {
                name: name.clone(),
                version: None,
                is_older_version: false,
                entries: vec![entry],
            };
            all.insert(name.clone(), description);
        }
        for each in versions {
            let version = text(&each["v"]);
            let usual = format!("{name}_v{}", version.as_deref().unwrap_or_default());
            let files = [
                text(&each["defined_in"]).or(Some(usual)),
                (version == latest).then(|| name.clone()),
            ];
            for file in files.into_iter().flatten() {
                all.entry(file).or_insert(Description {
                    name: name.clone(),
                    version: version.clone(),
                    is_older_version: version != latest,
                    entries: vec![entry, each],
                });
            }
        }
    }
    all
}

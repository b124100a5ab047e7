//! A project that has not been compiled: its nodes, and where dbt would build each.

use std::collections::{BTreeSet, HashMap};

use contract::address::Place;
use serde_json::{Value as Json, json};

use super::checks;
use super::context::Surroundings;
use super::project::{Kind, Node, Project, hooks, owners, text, texts};
use super::properties::{Description, Package, descriptions, list, merge, parse};
use crate::File;
use crate::templates::{Relation, Template, blocks, has_tags};

const PROJECT_FILE: &str = "dbt_project.yml";

/// Whether [`project`](super::project) needs this file. Of a `.csv` it needs the first line.
pub fn is_project_file(path: &str) -> bool {
    let ending = path.rsplit('.').next().unwrap_or_default();
    let is_output = ["target/", "logs/"]
        .iter()
        .any(|folder| path.starts_with(folder));
    ["sql", "yml", "yaml", "py", "csv"].contains(&ending) && !is_output && !path.starts_with('.')
}

pub(super) fn read(files: &[File], place: &Place) -> Result<Project, String> {
    let mut faults = Vec::new();
    let mut packages = packages(files, &mut faults)?;
    let adapter = adapter(files, &packages[0]).or(place.platform.clone());
    let mut project = Project::new(&packages[0].name, adapter);
    project.target.database.clone_from(&place.database);
    project.target.schema.clone_from(&place.schema);
    project
        .macros
        .allow_for(files.iter().map(|file| file.text.len()).sum());
    let variables = packages
        .iter()
        .map(|each| (each.name.clone(), each.settings["vars"].clone()));
    project.variables = Some(variables.collect());
    for package in &mut packages {
        faults.extend(package.read_properties());
        for (_, file) in package
            .files_of("macro")
            .iter()
            .filter(|each| each.0.ends_with(".sql"))
        {
            project.macros.add_file(&package.name, file.text);
        }
    }
    let groups = packages
        .iter()
        .flat_map(|package| package.described("groups"));
    let mut folder = Folder {
        project,
        root: &packages[0],
        groups: groups
            .map(|(_, group)| (group["name"].as_str(), group))
            .collect(),
    };
    for package in &packages {
        folder.add_sources(package);
    }
    for package in &packages {
        for kind in ["seed", "model", "snapshot"] {
            folder.add_built(package, kind);
        }
        folder.add_exposures(package);
        folder.add_queries(package);
        folder.add_semantic_models(package);
    }
    let mut project = folder.project;
    project.nodes.faults.extend(faults);
    tell_namesakes_apart(&mut project);
    Ok(project)
}

/// The root comes first.
fn packages<'a>(
    files: &[File<'a>],
    faults: &mut Vec<(String, String)>,
) -> Result<Vec<Package<'a>>, String> {
    let package = |file: &File<'a>| {
        let settings = parse(file)?;
        Ok::<_, String>(Package {
            name: text(&settings["name"]).ok_or("it has no `name`")?,
            folder: file.path.trim_end_matches(PROJECT_FILE),
            settings,
            files: Vec::new(),
            described: HashMap::new(),
        })
    };
    let root = files.iter().find(|file| file.path == PROJECT_FILE);
    let root = package(root.ok_or("It has no dbt_project.yml.")?);
    let root = root.map_err(|cause| format!("Its dbt_project.yml cannot be read: {cause}."))?;
    let installed = text(&root.settings["packages-install-path"]).unwrap_or("dbt_packages".into());
    let installed = [
        installed.trim_start_matches("./").trim_end_matches('/'),
        "dbt_modules",
    ];
    // The folder of the package that a file is in.
    let folder_of = |path: &'a str| {
        let inner = installed
            .iter()
            .find_map(|each| path.strip_prefix(each)?.strip_prefix('/'));
        let rest = inner.and_then(|inner| inner.split_once('/'));
        rest.map_or("", |(_, rest)| &path[..path.len() - rest.len()])
    };
    let mut by_folder: HashMap<&str, Vec<File>> = HashMap::new();
    let mut packages = vec![root];
    for file in files {
        let folder = folder_of(file.path);
        by_folder.entry(folder).or_default().push(*file);
        if !folder.is_empty() && &file.path[folder.len()..] == PROJECT_FILE {
            match package(file) {
                Ok(package) => packages.push(package),
                Err(cause) => faults.push((file.path.to_owned(), cause)),
            }
        }
    }
    for package in &mut packages {
        package.files = by_folder.remove(package.folder).unwrap_or_default();
        package.files.sort_by_key(|file| file.path);
    }
    let lists = files
        .iter()
        .filter(|file| ["packages.yml", "dependencies.yml"].contains(&file.path));
    for file in lists.filter(|_| packages.len() == 1) {
        if parse(file).is_ok_and(|stated| !list(&stated["packages"]).is_empty()) {
            let cause = "its packages are not installed, so run `dbt deps` first";
            faults.push((file.path.to_owned(), cause.to_owned()));
        }
    }
    Ok(packages)
}

/// A profile in the folder tells the adapter, if all its targets have the same.
fn adapter(files: &[File], root: &Package) -> Option<String> {
    let profiles = parse(files.iter().find(|file| file.path == "profiles.yml")?).ok()?;
    let targets = profiles[root.settings["profile"].as_str()?]["outputs"].as_object()?;
    let mut types = BTreeSet::from_iter(targets.values().map(|target| text(&target["type"])));
    types
        .pop_first()?
        .filter(|only| types.is_empty() && !has_tags(only))
}

/// An unknown schema agrees with any, so a model would be taken for the source of its name.
fn tell_namesakes_apart(project: &mut Project) {
    let sources = project
        .nodes
        .all
        .iter()
        .filter(|node| node.kind == Kind::Source);
    let sources = BTreeSet::from_iter(sources.map(|node| node.relation.name.to_lowercase()));
    for node in project
        .nodes
        .all
        .iter_mut()
        .filter(|node| node.kind == Kind::Model)
    {
        if sources.contains(&node.relation.name.to_lowercase()) {
            node.relation
                .schema
                .get_or_insert_with(|| node.package.clone());
        }
    }
}

struct Folder<'a> {
    project: Project,
    root: &'a Package<'a>,
    groups: HashMap<Option<&'a str>, &'a Json>,
}

impl Folder<'_> {
    /// A setting's text, if it is there and depends on nothing unknown.
    fn render(&self, node: &Node, value: &Json) -> Option<String> {
        let project = &self.project;
        let stated = text(value).or(value.as_bool().map(|flag| flag.to_string()))?;
        match has_tags(&stated) {
            true => Template::new(&stated, &Surroundings { project, node }).certain_text(),
            false => Some(stated),
        }
    }

    fn is_enabled(&self, node: &Node, config: &Json) -> bool {
        let stated = self.render(node, &config["enabled"]);
        !stated.is_some_and(|stated| stated.eq_ignore_ascii_case("false"))
    }

    fn add_sources(&mut self, package: &Package) {
        for (path, source) in package.described("sources") {
            for table in list(&source["tables"]) {
                let mut node = Node {
                    kind: Kind::Source,
                    package: package.name.clone(),
                    path: (*path).to_owned(),
                    ..Node::default()
                };
                let first = |keys: &[&Json]| {
                    let stated = keys.iter().find(|value| !value.is_null())?;
                    Some(
                        self.render(&node, stated)
                            .map(|name| name.trim_matches(['"', '`']).to_owned()),
                    )
                };
                let (Some(Some(source_name)), Some(Some(name))) =
                    (first(&[&source["name"]]), first(&[&table["name"]]))
                else {
                    continue;
                };
                let database = first(&[&source["database"], &source["project"]]);
                node.relation = Relation {
                    database: database.flatten().filter(|name| !name.is_empty()),
                    schema: first(&[&source["schema"], &source["dataset"], &source["name"]])
                        .flatten(),
                    name: first(&[&table["identifier"]])
                        .flatten()
                        .unwrap_or(name.clone()),
                };
                node.id = format!("source.{}.{source_name}.{name}", package.name);
                (node.source_name, node.name) = (source_name, name);
                let levels = [&table["config"], table, &source["config"], source];
                if levels.iter().all(|level| self.is_enabled(&node, level)) {
                    node.hooks = checks::freshness(&levels);
                    node.hooks.extend(checks::listed_tests(table, true));
                }
                let metas = [&table["config"]["meta"], &table["meta"]];
                node.owners = owners(metas, &Json::Null, &Json::Null);
                self.project.add(node);
            }
        }
    }

    fn add_exposures(&mut self, package: &Package) {
        for (path, exposure) in package.described("exposures") {
            let Some(name) = text(&exposure["name"]) else {
                continue;
            };
            let metas = [&exposure["config"]["meta"], &exposure["meta"]];
            let parents = Vec::from_iter(list(&exposure["depends_on"]).iter().filter_map(text));
            if parents.iter().any(|parent| parent.starts_with("metric(")) {
                let cause = format!("only a manifest shows what the metrics of `{name}` read");
                self.project.nodes.faults.push(((*path).to_owned(), cause));
            }
            let mut node = Node {
                id: format!("exposure.{}.{name}", package.name),
                kind: Kind::Exposure {
                    is_dashboard: exposure["type"] != "ml" && exposure["type"] != "application",
                },
                package: package.name.clone(),
                path: (*path).to_owned(),
                raw: parents.join("\n"),
                label: text(&exposure["label"]),
                owners: owners(metas, &exposure["owner"], &Json::Null),
                name,
                ..Node::default()
            };
            node.url = self.render(&node, &exposure["url"]);
            if self.is_enabled(&node, &exposure["config"]) {
                self.project.add(node);
            }
        }
    }

    /// Singular tests, analyses, and the hooks of a whole run.
    fn add_queries(&mut self, package: &Package) {
        let query = |kind: &str, name: &str, path: &str| Node {
            id: format!("{kind}.{}.{name}", package.name),
            kind: Kind::Query,
            package: package.name.clone(),
            name: name.to_owned(),
            relation: Relation::named(name),
            path: path.to_owned(),
            ..Node::default()
        };
        for (kind, section) in [("test", "data_tests"), ("analysis", "analyses")] {
            for (inner, file) in package.files_of(kind) {
                let is_other = inner.starts_with("generic/") || inner.starts_with("fixtures/");
                let stem = inner.strip_suffix(".sql").filter(|_| !is_other);
                let Some(name) = stem.and_then(|stem| stem.rsplit('/').next()) else {
                    continue;
                };
                let mut node = query(kind, name, file.path);
                node.raw = file.text.to_owned();
                let steps = stem.into_iter().flat_map(|stem| stem.split('/'));
                let way = Vec::from_iter([section, &package.name].into_iter().chain(steps));
                let config = self.config(package, &node, &way, None);
                if self.is_enabled(&node, &config) {
                    node.owners = owners([&config["meta"], &Json::Null], &Json::Null, &Json::Null);
                    self.project.add(node);
                }
            }
        }
        let path = format!("{}{PROJECT_FILE}", package.folder);
        for when in ["on-run-start", "on-run-end"] {
            for (at, hook) in texts(&package.settings[when], &["sql"])
                .into_iter()
                .enumerate()
            {
                let mut node = query("operation", &format!("{}-{when}-{at}", package.name), &path);
                node.hooks = vec![hook];
                self.project.add(node);
            }
        }
    }

    fn add_semantic_models(&mut self, package: &Package) {
        for (path, entry) in package.described("semantic_models") {
            let name = text(&entry["name"]).unwrap_or_default();
            let parts = ["entities", "dimensions", "measures"].map(|key| &entry[key]);
            let metas = [&entry["config"]["meta"], &entry["meta"]];
            let node = Node {
                id: format!("semantic_model.{}.{name}", package.name),
                kind: Kind::Metric,
                package: package.name.clone(),
                path: (*path).to_owned(),
                hooks: checks::semantic_model(&entry["model"], parts),
                owners: owners(metas, &Json::Null, &Json::Null),
                name,
                ..Node::default()
            };
            if self.is_enabled(&node, &entry["config"]) {
                self.project.add(node);
            }
        }
    }

    /// `kind` is `model`, `seed` or `snapshot`.
    fn add_built(&mut self, package: &Package, kind: &str) {
        let section = format!("{kind}s");
        let described = descriptions(package.described(&section));
        // Each with its folders, its name, its file and its code.
        let mut found = Vec::new();
        for (inner, file) in package.files_of(kind) {
            let (folders, name) = inner.rsplit_once('/').unwrap_or(("", inner));
            match (kind, name.rsplit_once('.')) {
                ("model", Some((name, "sql" | "py"))) | ("seed", Some((name, "csv"))) => {
                    found.push((folders, name, file.path, file.text.to_owned()));
                }
                ("snapshot", Some((_, "sql"))) => {
                    let blocks = blocks(file.text, "snapshot").into_iter();
                    found.extend(
                        blocks.map(|block| (folders, block.name, file.path, block.body.to_owned())),
                    );
                }
                _ => {}
            }
        }
        for (path, entry) in package.described(&section) {
            if let (Some(name), Some(table)) = (entry["name"].as_str(), text(&entry["relation"])) {
                found.push(("", name, path, format!("select * from {{{{ {table} }}}}")));
            }
        }
        for (folders, name, path, raw) in found {
            let description = described.get(name);
            let mut node = Node {
                kind: if kind == "seed" {
                    Kind::Seed
                } else {
                    Kind::Model
                },
                package: package.name.clone(),
                name: description.map_or(name, |each| &each.name).to_owned(),
                version: description.and_then(|each| each.version.clone()),
                is_older_version: description.is_some_and(|each| each.is_older_version),
                relation: Relation::named(name),
                path: path.to_owned(),
                is_python: path.ends_with(".py"),
                raw,
                ..Node::default()
            };
            node.id = format!("{kind}.{}.{}", package.name, node.versioned_name());
            if node.kind == Kind::Seed {
                let header = node.raw.lines().next().unwrap_or_default().split(',');
                let names =
                    header.map(|name| name.trim().trim_matches(['"', '\u{feff}']).to_owned());
                node.columns = names.filter(|name| !name.is_empty()).collect();
                node.raw = String::new();
            }
            let way = [section.as_str(), &package.name]
                .into_iter()
                .chain(folders.split('/'));
            let way = Vec::from_iter(
                way.chain([node.name.as_str()])
                    .filter(|step| !step.is_empty()),
            );
            let config = self.config(package, &node, &way, description);
            if self.is_enabled(&node, &config) {
                let group = self.groups.get(&config["group"].as_str()).copied();
                node.owners = owners(
                    [&config["meta"], &Json::Null],
                    &Json::Null,
                    group.unwrap_or(&Json::Null),
                );
                node.hooks = hooks(&config);
                for entry in description.iter().flat_map(|each| &each.entries) {
                    node.hooks.extend(checks::listed_tests(entry, false));
                }
                node.relation = self.relation(&node, kind, &config);
                self.project.add(node);
            }
        }
    }

    fn config(
        &self,
        package: &Package,
        node: &Node,
        way: &[&str],
        description: Option<&Description>,
    ) -> Json {
        let mut config = json!({});
        package.configure(way, &mut config);
        for entry in description.iter().flat_map(|each| &each.entries) {
            merge(&mut config, entry);
            merge(&mut config, &entry["config"]);
        }
        if node.raw.contains("config") && !node.is_python {
            let project = &self.project;
            let stated = Template::new(&node.raw, &Surroundings { project, node }).config();
            merge(&mut config, &stated.into());
        }
        // The root project has the last word on its packages.
        if package.name != self.root.name {
            self.root.configure(way, &mut config);
        }
        config
    }

    /// Asks `generate_schema_name` and its like, which a project may have its own of.
    fn relation(&self, node: &Node, kind: &str, config: &Json) -> Relation {
        let part = |what: &str, keys: &[&str]| {
            if let Some(fixed) = config.get(format!("target_{what}")) {
                return self.render(node, fixed);
            }
            let custom = match keys
                .iter()
                .map(|key| &config[key])
                .find(|value| !value.is_null())
            {
                Some(custom) => Json::from(self.render(node, custom)?).to_string(),
                None => "none".to_owned(),
            };
            let version = node
                .version
                .as_ref()
                .map_or("none".to_owned(), |v| Json::from(v.as_str()).to_string());
            let (name, package) = (
                Json::from(node.name.as_str()),
                Json::from(node.package.as_str()),
            );
            let call = format!(
                "{{{{ generate_{what}_name({custom}, {{'name': {name}, 'version': {version}, \
                 'package_name': {package}, 'resource_type': '{kind}', \
                 'fqn': model.fqn, 'path': model.path, 'config': model.config, 'tags': model.tags}}) }}}}"
            );
            self.render(node, &call.into())
                .filter(|name| !name.is_empty())
        };
        Relation {
            database: part("database", &["database", "project"]),
            schema: part("schema", &["schema", "dataset"]),
            name: part("alias", &["alias"]).unwrap_or_else(|| node.relation.name.clone()),
        }
    }
}

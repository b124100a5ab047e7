//! The functions and names that dbt gives a template, and calls of macros.

use minijinja::Value;
use minijinja::machinery::ast::{Call, Expr, Macro};
use serde_json::Value as Json;

use super::explore::{Step, Stop, Variable, parse};
use super::holes::{has_hole, is_unknown};
use super::macros::{OVERRIDES, STAND_INS};
use super::statements::Run;
use super::values::{Arguments, Callable, Relation};
use crate::tables::ANY_TABLE;

/// Names of dbt, Airflow and Superset that give values, where an unknown macro may give any SQL.
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "target", "model", "graph", "flags", "modules", "builtins", "context", "adapter", "api", "config",
    "run_started_at", "invocation_id", "invocation_args_dict", "dbt_version", "selected_resources",
    "schema", "database", "this", "thread_id", "load_result", "tojson", "fromjson", "toyaml", "fromyaml",
    "local_md5", "project_name", "dbt_metadata_envs",
    "macros", "ds", "ts", "params", "var", "dag_run", "ti", "task_instance", "logical_date",
    "execution_date", "data_interval_start", "data_interval_end",
    "filter_values", "get_filters", "get_time_filter", "url_param", "current_user_id", "current_username",
    "current_user_email", "current_user_roles", "cache_key_wrapper", "from_dttm", "to_dttm",
];

impl<'r> Run<'r> {
    pub(super) fn known_global(&mut self, path: &str) -> Option<Value> {
        let is_callable = || ["ref", "source"].contains(&path) || self.find_macro(path).is_some();
        match self.context.global(path) {
            None if path == "execute" => Some(true.into()),
            None if path == "flags.WHICH" => Some("run".into()),
            None if path == "this" => Some(Value::from_object(Relation::named("_this"))),
            None if is_callable() => Some(Value::from_object(Callable::Global(path.to_owned()))),
            known => known,
        }
    }

    /// In a project, all names are known. Whatever runs a lone file may give it any.
    pub(super) fn unknown_global(&mut self, name: &str) -> Step {
        if self.context.packages().is_some() && !VALUES.contains(&name) {
            return Ok(Value::UNDEFINED);
        }
        self.world.hole(name, &[], false)
    }

    fn find_macro(&self, path: &str) -> Option<(&'r str, &'r Macro<'r>)> {
        let macros = self.context.macros();
        let own = self.context.packages().into_iter().flatten();
        match path.split_once('.') {
            Some(("dbt", name)) => macros.find("dbt", name),
            Some((package, name)) => (macros
                .find(OVERRIDES, name)
                .filter(|_| package == "dbt_utils"))
            .or_else(|| macros.find(package, name))
            .or_else(|| {
                macros
                    .find(STAND_INS, name)
                    .filter(|_| package == "dbt_utils")
            })
            // Its cross-database macros have since moved into dbt.
            .or_else(|| macros.find("dbt", name).filter(|_| package == "dbt_utils")),
            None => {
                (own.chain(self.package).chain(["dbt"])).find_map(|each| macros.find(each, path))
            }
        }
    }

    pub(super) fn call(&mut self, call: &'r Call<'r>, caller: Option<Value>) -> Step {
        let mut arguments = self.arguments(&call.args)?;
        arguments
            .named
            .extend(caller.map(|caller| ("caller".to_owned(), caller)));
        let path = self.global_path(&call.expr);
        let is_method = |path: &str| {
            let root = path.split('.').next().unwrap_or_default();
            ["this", "target", "model"].contains(&root)
        };
        if let Some(path) = path.filter(|path| !is_method(path)) {
            return self.call_global(&path, arguments);
        }
        let function = match &call.expr {
            Expr::GetAttr(method) => {
                let value = self.evaluate(&method.expr)?;
                return self.method(&value, method.name, arguments);
            }
            other => self.evaluate(other)?,
        };
        match function.downcast_object_ref::<Callable>() {
            Some(Callable::Local(number)) => self.call_local(*number, arguments),
            Some(Callable::Global(path)) => self.call_global(path, arguments),
            None => self.call_unknown("macro", &arguments),
        }
    }

    fn call_global(&mut self, path: &str, arguments: Arguments) -> Step {
        let plain = path
            .trim_start_matches("builtins.")
            .trim_start_matches("dbt.");
        if let Some(value) = self.dbt_function(plain, &arguments)? {
            return Ok(value);
        }
        if let Some((package, definition)) = self.find_macro(path) {
            return self.call_macro(package, definition, arguments);
        }
        match path {
            "namespace" | "dict" => {
                let dict = self.world.dict(Vec::new())?;
                self.method(&dict, "update", arguments)?;
                Ok(dict)
            }
            "range" | "zip" | "set" if self.have_hole(&arguments)? => {
                self.world.unknown(path, arguments.all())
            }
            "range" => {
                let range = self.world.state.lookup("range").unwrap_or_default();
                let range = range.call(&mut self.world.state, &arguments.positional)?;
                self.adopt(range)
            }
            "zip" | "set" => {
                let filter = if path == "zip" { "zip" } else { "unique" };
                let items = self
                    .world
                    .state
                    .apply_filter(filter, &arguments.positional)?;
                self.adopt(items)
            }
            _ => self.call_unknown(path, &arguments),
        }
    }

    fn call_unknown(&mut self, path: &str, arguments: &Arguments) -> Step {
        let (mut texts, mut tables) = (Vec::new(), Vec::new());
        for argument in arguments.all() {
            self.world.walk(
                argument,
                0,
                &mut |value| match value.downcast_object_ref::<Relation>() {
                    Some(table) => tables.push(table.clone()),
                    None => texts.push(value.to_string()),
                },
            )?;
        }
        if let Some(sql) = self.context.function(path, &texts) {
            return Ok(sql.into());
        }
        let is_code = !VALUES.contains(&path.split('.').next().unwrap_or_default());
        let operation = format!("{path}{tables:?}");
        if is_code {
            self.world.found.whole.extend(tables);
        }
        if let Some(body) = arguments.get(usize::MAX, "caller")
            && let Some(Callable::Local(number)) = body.downcast_object_ref()
        {
            let sql = self.call_local(*number, Arguments::default())?;
            let sql = self.world.text(&sql)?;
            self.world.found.queries.push(sql);
        }
        self.world.hole(&operation, &texts, is_code)
    }

    fn dbt_function(&mut self, name: &str, arguments: &Arguments) -> Step<Option<Value>> {
        let first = arguments.all().next().cloned().unwrap_or_default();
        let value = match name {
            "return" => return Err(Stop::Return(first)),
            "ref" | "source" => self.refer(name, arguments)?,
            "var" => self.project_variable(arguments)?,
            "env_var" | "is_incremental" | "should_full_refresh" => {
                self.world.unknown(name, arguments.all())?
            }
            "config" => {
                let stated = self.entries(&Value::from(arguments.positional.first().cloned()))?;
                for (key, value) in stated {
                    let key = self.world.text(&key)?;
                    self.world.this_run.config.insert(key, value);
                }
                self.world
                    .this_run
                    .config
                    .extend(arguments.named.iter().cloned());
                if self.world.stops_at_config {
                    return Err(Stop::Configured);
                }
                "".into()
            }
            "config.get" | "config.require" => {
                let stated = first
                    .as_str()
                    .and_then(|key| self.world.this_run.config.get(key));
                return Ok(stated.cloned());
            }
            "log" | "print" | "exceptions.warn" => "".into(),
            _ if name.starts_with("exceptions.") => return Err(Stop::Raised),
            "adapter.dispatch" => self.dispatch(arguments)?,
            "adapter.type" => self.adapter()?,
            "adapter.quote" => format!("\"{}\"", self.world.text(&first)?).into(),
            "adapter.get_relation" | "api.Relation.create" => {
                let part = |position, name| {
                    let part = arguments
                        .text(position, name)
                        .filter(|part| !has_hole(part));
                    part.map(str::to_owned)
                };
                let Some(table) = arguments.text(2, "identifier") else {
                    return Ok(None);
                };
                Value::from_object(Relation {
                    database: part(0, "database"),
                    schema: part(1, "schema"),
                    name: table.to_owned(),
                })
            }
            "dbt_utils.get_relations_by_pattern" | "dbt_utils.get_relations_by_prefix" => {
                let Some(tables) = pattern_of_tables(name, arguments) else {
                    return Ok(None);
                };
                self.world.found.referred.insert(tables.clone());
                self.world.list(vec![Value::from_object(tables)])?
            }
            "load_relation" | "load_cached_relation" => first,
            "get_columns_in_relation" | "adapter.get_columns_in_relation" => {
                let table = self.world.text(&first)?;
                self.world
                    .hole(&format!("columns of {table}"), &[], false)?
            }
            "run_query" => {
                let sql = self.world.text(&first)?;
                let answer = self.world.hole(&sql, &[], false)?;
                self.world.found.queries.push(sql);
                answer
            }
            "statement" => {
                self.call_unknown("load_result", arguments)?;
                "".into()
            }
            "render" => self.render(&self.world.text(&first)?)?,
            "api.Column.translate_type" | "api.Column.string_type" | "api.Column.numeric_type" => {
                "text".into()
            }
            _ => return Ok(None),
        };
        Ok(Some(value))
    }

    fn refer(&mut self, function: &str, arguments: &Arguments) -> Step {
        let names = arguments
            .positional
            .iter()
            .map(|name| self.world.text(name));
        let mut names = names.collect::<Step<Vec<_>>>()?;
        let named = |key| arguments.get(usize::MAX, key);
        for key in ["source_name", "table_name"] {
            names.extend(named(key).and_then(Value::as_str).map(str::to_owned));
        }
        let version = named("v")
            .or(named("version"))
            .map(|version| self.world.text(version));
        let version = version.transpose()?;
        let relation = match (function, names.as_slice()) {
            ("source", [source, table]) => self.context.source(source, table),
            ("ref", [name]) => self.context.model(None, name, version.as_deref()),
            ("ref", [package, name]) => self.context.model(Some(package), name, version.as_deref()),
            _ => return Err(Stop::Fault(format!("`{function}` has the wrong arguments"))),
        };
        self.world.found.referred.insert(relation.clone());
        Ok(Value::from_object(relation))
    }

    fn project_variable(&mut self, arguments: &Arguments) -> Step {
        let name = arguments.text(0, "var_name").unwrap_or_default();
        let default = arguments.get(1, "default");
        match (self.context.variable(name), default) {
            (Variable::Set(Json::String(text)), _) => self.render(text),
            (Variable::Set(value), _) => self.import(value),
            (Variable::Unset, Some(default)) if !has_hole(name) => Ok(default.clone()),
            _ => self.world.unknown(&format!("var {name}"), default),
        }
    }

    fn import(&mut self, json: &Json) -> Step {
        match json {
            Json::Null => Ok(Value::from(())),
            Json::Bool(value) => Ok(Value::from(*value)),
            Json::Number(number) => Ok(number.as_i64().map_or(number.as_f64().into(), Value::from)),
            Json::String(text) => self.adopt(text.into()),
            Json::Array(items) => {
                let items = items
                    .iter()
                    .map(|item| self.import(item))
                    .collect::<Step<_>>()?;
                self.world.list(items)
            }
            Json::Object(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, item)| Ok((key.into(), self.import(item)?)));
                let entries = entries.collect::<Step<_>>()?;
                self.world.dict(entries)
            }
        }
    }

    /// A variable's value may be a template, such as `{{ ref('orders') }}`.
    fn render(&mut self, text: &str) -> Step {
        self.world.spend(text.len())?;
        let tree = parse(text)?;
        let text = Run::new(self.context, self.world).template(&tree)?;
        Ok(text.into())
    }

    fn adapter(&mut self) -> Step {
        if let Some(known) = self.context.global("target.type") {
            return Ok(known);
        }
        let target = self.world.hole("target", &[], false)?;
        self.item(&target, &"type".into())
    }

    /// Where the adapter is not known, each one that has a macro of its own is tried.
    fn dispatch(&mut self, arguments: &Arguments) -> Step {
        let name = arguments.text(0, "macro_name").unwrap_or_default();
        let namespace = arguments.text(1, "macro_namespace");
        let macros = self.context.macros();
        let [own, root] = self.context.packages().unwrap_or_default();
        let packages = match namespace {
            Some(namespace) => vec![root, namespace],
            None => vec![own, root, self.package.unwrap_or("dbt")],
        };
        let mut adapter = self.adapter()?;
        if is_unknown(&adapter) {
            for candidate in macros.adapters_of(name) {
                if self.equals(&adapter, &candidate.into())? {
                    adapter = candidate.into();
                    break;
                }
            }
        }
        let adapter = adapter.as_str().unwrap_or_default();
        let parent = match adapter {
            "redshift" => "postgres",
            "databricks" => "spark",
            _ => "default",
        };
        let paths = packages.iter().flat_map(|package| {
            [adapter, parent, "default"].map(|prefix| format!("{package}.{prefix}__{name}"))
        });
        // dbt's own macros have one form here.
        let found = paths
            .chain([format!("dbt.{name}")])
            .find(|path| self.find_macro(path).is_some());
        let path = found.unwrap_or_else(|| format!("dispatched {name}"));
        Ok(Value::from_object(Callable::Global(path)))
    }
}

/// The tables that a macro would ask the warehouse for, as one wildcard table.
fn pattern_of_tables(function: &str, arguments: &Arguments) -> Option<Relation> {
    let text = |at, names: [&str; 2]| {
        let text = names.iter().find_map(|name| arguments.text(at, name));
        text.filter(|text| !has_hole(text))
    };
    let schema = text(0, ["schema_pattern", "schema"]).filter(|own| !own.contains('%'));
    let mut name = text(1, ["table_pattern", "prefix"])?.replace('%', "*");
    if function.ends_with("prefix") {
        name.push('*');
    }
    if !name.contains(char::is_alphanumeric) {
        name = schema.and(Some(ANY_TABLE.to_owned()))?;
    }
    Some(Relation {
        database: text(3, ["database"; 2]).map(str::to_owned),
        schema: schema.map(str::to_owned),
        name,
    })
}

//! Runs a template once for each way in which its unknowns can turn out.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::AtomicU8;
use std::sync::{Arc, LazyLock};

use minijinja::machinery::{self, ast::Stmt};
use minijinja::value::ValueKind;
use minijinja::{Environment, State, Value};
use serde_json::Value as Json;

use super::holes::{self, Holes};
use super::statements::Run;
use super::values::{Dict, List, Position, Relation};
use super::{Filled, Functions, Macros};

const MAX_TEMPLATE_BYTES: usize = 1 << 20;
const MAX_RUNS: usize = 64;
/// For all runs of one template. A step of the template costs one, and so do 16 bytes of text.
const FUEL: u64 = 1_500_000;
const MAX_VALUE_DEPTH: usize = 32;

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_fuel(Some(FUEL));
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment
});

/// What a template can ask of its surroundings.
pub(crate) trait Context {
    fn macros(&self) -> &Macros;
    /// The template's package, then the root project. None if it stands alone.
    fn packages(&self) -> Option<[&str; 2]> {
        None
    }
    fn model(&self, _package: Option<&str>, name: &str, _version: Option<&str>) -> Relation {
        Relation::named(name)
    }
    fn source(&self, _source: &str, table: &str) -> Relation {
        Relation::named(table)
    }
    fn variable(&self, _name: &str) -> Variable<'_> {
        Variable::Unknown
    }
    /// Such as `target.type`.
    fn global(&self, _path: &str) -> Option<Value> {
        None
    }
    fn function(&self, _name: &str, _arguments: &[String]) -> Option<String> {
        None
    }
}

pub(crate) enum Variable<'a> {
    Set(&'a Json),
    /// Its default applies.
    Unset,
    Unknown,
}

pub(super) struct Alone<'a> {
    pub(super) macros: Macros,
    pub(super) functions: Functions<'a>,
}

impl Context for Alone<'_> {
    fn macros(&self) -> &Macros {
        &self.macros
    }

    fn function(&self, name: &str, arguments: &[String]) -> Option<String> {
        (self.functions)(name, arguments)
    }
}

/// Why a run leaves the statement that it is in.
pub(super) enum Stop {
    Return(Value),
    Break,
    Continue,
    /// The template raised an error, so no SQL comes of this branch.
    Raised,
    /// Only the configuration was asked for.
    Configured,
    Fault(String),
}

pub(super) type Step<T = Value> = Result<T, Stop>;

impl From<minijinja::Error> for Stop {
    fn from(error: minijinja::Error) -> Self {
        let cause = match (error.kind(), error.detail()) {
            (minijinja::ErrorKind::OutOfFuel, _) => "it takes too many steps".to_owned(),
            (_, Some(detail)) => detail.to_owned(),
            (kind, None) => kind.to_string(),
        };
        let line = error.line().map(|line| format!("line {line}: "));
        Self::Fault(format!("{}{cause}", line.unwrap_or_default()))
    }
}

pub(super) fn fault<T>(cause: &str) -> Step<T> {
    Err(Stop::Fault(cause.to_owned()))
}

pub(super) fn parse(text: &str) -> Step<Stmt<'_>> {
    if text.len() > MAX_TEMPLATE_BYTES {
        return fault("it is over 1 MiB");
    }
    Ok(machinery::parse(text, "", Default::default())?)
}

/// What all runs of a template share.
pub(super) struct World {
    pub(super) state: State<'static, 'static>,
    pub(super) holes: Holes,
    pub(super) found: Filled,
    pub(super) stops_at_config: bool,
    pub(super) depth: usize,
    /// How many items an unknown is taken to have.
    pub(super) loop_length: usize,
    /// What was asked of `loop` since the first loop over an unknown.
    pub(super) positions: Option<Arc<AtomicU8>>,
    /// The answers that this run must give first.
    plan: Vec<bool>,
    pub(super) this_run: Assumed,
}

#[derive(Default)]
pub(super) struct Assumed {
    answers: Vec<bool>,
    questions: HashMap<String, bool>,
    /// The unknowns that were taken to equal something.
    pub(super) values: HashMap<String, Value>,
    pub(super) config: BTreeMap<String, Value>,
    lists: Vec<Arc<List>>,
    dicts: Vec<Arc<Dict>>,
}

impl Drop for Assumed {
    /// A list may hold itself.
    fn drop(&mut self) {
        self.lists.iter().for_each(|list| list.items().clear());
        self.dicts.iter().for_each(|dict| dict.clear());
    }
}

impl World {
    pub(super) fn spend(&self, steps: usize) -> Step<()> {
        Ok(self.state.consume_fuel(steps as u64)?)
    }

    pub(super) fn spend_on_text(&self, bytes: usize) -> Step<()> {
        self.spend(1 + bytes / 16)
    }

    /// One run gives a question one answer, and a later run gives the other.
    pub(super) fn decide(&mut self, question: String) -> bool {
        let run = &mut self.this_run;
        *run.questions.entry(question).or_insert_with(|| {
            let answer = self.plan.get(run.answers.len()).copied().unwrap_or(true);
            run.answers.push(answer);
            answer
        })
    }

    pub(super) fn list(&mut self, items: Vec<Value>) -> Step {
        self.spend(4 + items.len())?;
        let list = Arc::new(List::default());
        *list.items() = items;
        self.this_run.lists.push(list.clone());
        Ok(Value::from_dyn_object(list))
    }

    pub(super) fn dict(&mut self, entries: Vec<(Value, Value)>) -> Step {
        self.spend(8 + 2 * entries.len())?;
        let dict = Arc::new(Dict::default());
        for (key, value) in entries {
            self.has_hole(&key)?;
            dict.insert(&key, value);
        }
        self.this_run.dicts.push(dict.clone());
        Ok(Value::from_dyn_object(dict))
    }

    /// Visits what a value holds, and pays for it. A value passes here before minijinja prints or
    /// compares it, since it may be endless.
    pub(super) fn walk(
        &self,
        value: &Value,
        depth: usize,
        visit: &mut dyn FnMut(&Value),
    ) -> Step<()> {
        self.spend_on_text(value.as_str().map_or(0, str::len))?;
        if depth > MAX_VALUE_DEPTH {
            return fault("a value is nested too deeply");
        }
        let kind = value.kind();
        let is_container = matches!(kind, ValueKind::Seq | ValueKind::Map | ValueKind::Iterable);
        if !is_container || value.downcast_object_ref::<Relation>().is_some() {
            visit(value);
            return Ok(());
        }
        for item in value.try_iter()? {
            self.walk(&item, depth + 1, visit)?;
            if kind == ValueKind::Map {
                self.walk(&value.get_item(&item)?, depth + 1, visit)?;
            }
        }
        Ok(())
    }

    pub(super) fn has_hole(&self, value: &Value) -> Step<bool> {
        let mut has_hole = false;
        self.walk(value, 0, &mut |value| {
            has_hole |= value.as_str().is_some_and(holes::has_hole);
        })?;
        Ok(has_hole)
    }

    pub(super) fn text(&self, value: &Value) -> Step<String> {
        self.has_hole(value)?;
        Ok(value.to_string())
    }

    /// What an operation gives when it cannot be worked out. The same operation gives the same.
    pub(super) fn unknown<'v>(
        &mut self,
        operation: &str,
        operands: impl IntoIterator<Item = &'v Value>,
    ) -> Step {
        let mut texts = Vec::new();
        for operand in operands {
            self.walk(operand, 0, &mut |value| texts.push(value.to_string()))?;
        }
        self.hole(operation, &texts, false)
    }

    pub(super) fn hole(&mut self, operation: &str, operands: &[String], is_code: bool) -> Step {
        match self.holes.add(operation, operands, is_code) {
            Some(hole) => Ok(Value::from(hole)),
            None => fault("too much of it is unknown"),
        }
    }

    /// The next plan gives the other answer to the last question that has had only one.
    fn plan_next_run(&mut self) -> bool {
        self.plan = std::mem::take(&mut self.this_run.answers);
        self.this_run = Assumed::default();
        while let Some(answer) = self.plan.pop() {
            if answer {
                self.plan.push(false);
                return true;
            }
        }
        false
    }
}

/// Use it on a large stack.
pub(crate) struct Template<'a> {
    text: &'a str,
    context: &'a dyn Context,
    world: World,
}

impl<'a> Template<'a> {
    pub(crate) fn new(text: &'a str, context: &'a dyn Context) -> Self {
        let world = World {
            state: ENVIRONMENT.empty_state(),
            holes: Holes::default(),
            found: Filled::default(),
            stops_at_config: false,
            depth: 0,
            loop_length: 1,
            positions: None,
            plan: Vec::new(),
            this_run: Assumed::default(),
        };
        Self {
            text,
            context,
            world,
        }
    }

    /// Hands over the output of each run that has one. Returns whether every branch was taken.
    fn explore(&mut self, mut finish: impl FnMut(&mut World, String)) -> Step<bool> {
        let tree = parse(self.text)?;
        let (mut has_output, mut failure) = (false, None);
        let mut is_complete = false;
        for _ in 0..MAX_RUNS {
            if !self.context.macros().has_fuel() {
                return fault("the project's templates take too many steps");
            }
            let spent = |world: &World| world.state.fuel_levels().map_or(0, |levels| levels.0);
            let before = spent(&self.world);
            let output = match Run::new(self.context, &mut self.world).template(&tree) {
                Err(Stop::Configured) => Ok(String::new()),
                other => other,
            };
            (self.context.macros()).spend(spent(&self.world).saturating_sub(before));
            match output {
                Ok(output) => {
                    has_output = true;
                    finish(&mut self.world, output);
                }
                Err(Stop::Raised) => {}
                Err(stop) => failure = failure.or(Some(stop)),
            }
            is_complete = !self.world.plan_next_run();
            if is_complete || self.world.spend(1).is_err() {
                break;
            }
        }
        match failure {
            Some(stop) => Err(stop),
            None if has_output => Ok(is_complete),
            None => fault("it raises an error"),
        }
    }

    pub(crate) fn fill(mut self) -> Filled {
        let mut outputs = Vec::new();
        let mut ending = self.explore(|_, output| outputs.push(output));
        let needed = |world: &World| world.positions.as_deref().map_or(1, Position::items_needed);
        while matches!(ending, Ok(true)) && self.world.loop_length < needed(&self.world) {
            self.world.loop_length += 1;
            ending = self.explore(|_, output| outputs.push(output)).or(Ok(false));
        }
        let World { holes, found, .. } = self.world;
        let mut filled = found;
        let queries = std::mem::take(&mut filled.queries);
        filled.branches = holes.close_all(outputs, &mut filled);
        filled.queries = holes.close_all(queries, &mut filled);
        if !matches!(ending, Ok(true)) {
            // The branches that were not taken may name other tables.
            (filled.is_partial, filled.hides_columns) = (true, true);
            let bare = super::scan::without_tags(self.text);
            filled
                .referred
                .extend(super::referred_in(self.text, self.context));
            filled.whole.extend(filled.referred.iter().cloned());
            match filled.branches.is_empty() {
                true => filled.branches.push(bare),
                false => filled.queries.extend(super::scan::tables_only(&bare)),
            }
        }
        if let Err(Stop::Fault(cause)) = ending {
            let cause = contract::words::excerpt(&cause, 200);
            filled.fault = Some(format!("its template cannot be run: {cause}"));
        }
        filled
    }

    /// The text that it gives, if that depends on nothing unknown.
    pub(crate) fn certain_text(mut self) -> Option<String> {
        let mut outputs = BTreeSet::new();
        let ending = self.explore(|_, output| {
            outputs.insert(output.trim().to_owned());
        });
        let output = outputs.pop_first().filter(|text| !holes::has_hole(text));
        output.filter(|_| outputs.is_empty() && matches!(ending, Ok(true)))
    }

    /// What it passes to `config`. A key whose value depends on something unknown is `{}`.
    pub(crate) fn config(mut self) -> serde_json::Map<String, Json> {
        self.world.stops_at_config = self.text.matches("config(").count() == 1;
        let mut config: Option<serde_json::Map<String, Json>> = None;
        let unknown = || Json::Object(Default::default());
        let _ = self.explore(|world, _| {
            let stated = world.this_run.config.iter();
            let stated = stated.map(|(key, value)| match world.has_hole(value) {
                Ok(has_hole) if !has_hole || key.ends_with("hook") => (key.clone(), to_json(value)),
                _ => (key.clone(), unknown()),
            });
            let stated = serde_json::Map::from_iter(stated);
            let config = config.get_or_insert_with(|| stated.clone());
            let keys = Vec::from_iter(config.keys().chain(stated.keys()).cloned());
            for key in keys {
                let both = [config.get(&key), stated.get(&key)];
                if both[0] != both[1] && key.ends_with("hook") {
                    let hooks = Json::from_iter(both.into_iter().flatten().cloned());
                    config.insert(key, hooks);
                } else if both[0] != both[1] {
                    config.insert(key, unknown());
                }
            }
        });
        config.unwrap_or_default()
    }
}

fn to_json(value: &Value) -> Json {
    let items = || value.try_iter().into_iter().flatten();
    let entry = |key: Value| {
        let item = value.get_item(&key).unwrap_or_default();
        (key.to_string(), to_json(&item))
    };
    match value.kind() {
        ValueKind::None | ValueKind::Undefined => Json::Null,
        ValueKind::Bool => Json::Bool(value.is_true()),
        ValueKind::Seq | ValueKind::Iterable => items().map(|item| to_json(&item)).collect(),
        ValueKind::Map => Json::Object(items().map(entry).collect()),
        _ => Json::String(value.to_string()),
    }
}

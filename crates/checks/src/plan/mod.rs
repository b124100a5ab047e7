//! A contract as a list of checks, whatever will run them.

mod choice;
mod constraints;
mod keys;
pub mod precision;
mod promises;
mod rules;
mod window;

use std::collections::HashSet;
use std::time::Duration;

use contract::{Contract, Field, LogicalType, Object, ServiceLevel, Threshold, Value};
use sources::{Wanted, WantedColumn};

pub use choice::{choose, chosen_objects};
pub use constraints::{Constraint, Literal};
pub use keys::outside_targets;
pub use window::Window;

pub struct TablePlan<'a> {
    pub object: &'a Object,
    /// Whether the contract says that it may have no rows.
    pub allows_empty: bool,
    /// Whether it is another contract's table, to which a foreign key leads.
    pub is_outside: bool,
    /// Parents come before their children.
    pub nodes: Vec<Node<'a>>,
    pub checks: Vec<Planned>,
    names: HashSet<String>,
}

/// A field, or the items of an array, or the values of a map.
pub struct Node<'a> {
    pub field: &'a Field,
    pub parent: Option<usize>,
    pub step: Step<'a>,
    pub path: String,
    pub kind: Option<LogicalType>,
    /// Whether its values may hold personal data.
    pub masked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step<'a> {
    /// The name under which the data has it.
    Key(&'a str),
    Items,
    Values,
}

pub struct Planned {
    pub name: String,
    pub path: String,
    pub test: Test,
    pub warning: bool,
    /// What the measured number must be. None means zero.
    pub thresholds: Vec<Threshold>,
    pub percent: bool,
    /// Whether the measured number is a truth, with 1 for true.
    pub is_boolean: bool,
    /// The service level that it measures.
    pub level: Option<ServiceLevel>,
}

/// Numbers are places in [`TablePlan::nodes`].
pub enum Test {
    /// The table is there and each of its lines is a row.
    Readable,
    Present(usize),
    Values(usize, Fault),
    /// Rows beyond the first with the same values. A row with a null among them repeats none.
    Duplicates(Vec<usize>),
    Reference {
        from: Vec<usize>,
        table: usize,
        to: Vec<usize>,
    },
    RowCount,
    RecentRows(usize, Duration),
    Fresh(usize, Duration),
    Complete(Vec<usize>),
    Sql(String, Option<usize>),
    /// With the reason.
    Skipped(String),
    /// A promise that is written so that it cannot be run.
    Faulty(String),
}

/// What can be wrong with one value.
pub enum Fault {
    Null,
    WrongType,
    /// Null, or one of these.
    Missing(Vec<String>),
    /// It breaks at least one of these.
    Breaks(Vec<Constraint>),
}

pub fn plan(contract: &Contract) -> Vec<TablePlan<'_>> {
    plan_with(contract, &[])
}

/// `targets` come after the contract's own objects, and are there only for foreign keys.
pub fn plan_with<'a>(contract: &'a Contract, targets: &'a [Object]) -> Vec<TablePlan<'a>> {
    let table = |object| TablePlan::new(object, contract.allows_empty(object));
    let mut tables: Vec<_> = contract.objects.iter().chain(targets).map(table).collect();
    keys::add_references(&mut tables);
    let (own, outside) = tables.split_at_mut(contract.objects.len());
    promises::add(contract, own);
    for table in outside {
        table.is_outside = true;
    }
    tables
}

impl<'a> TablePlan<'a> {
    fn new(object: &'a Object, allows_empty: bool) -> Self {
        let mut table = Self {
            object,
            allows_empty,
            is_outside: false,
            nodes: Vec::new(),
            checks: Vec::new(),
            names: HashSet::new(),
        };
        for field in &object.fields {
            table.add_node(field, None, key_of(field));
        }
        table.add(None, "readable", Test::Readable);
        for node in 0..table.nodes.len() {
            table.add_field_checks(node);
        }
        keys::add_primary_key(&mut table);
        for rule in &object.quality {
            rules::add(&mut table, None, rule);
        }
        table
    }

    fn add_node(&mut self, field: &'a Field, parent: Option<usize>, step: Step<'a>) {
        let above = self.path(parent);
        let index = self.nodes.len();
        let inherited = std::iter::successors(parent, |node| self.nodes[*node].parent)
            .any(|node| is_personal(self.nodes[node].field));
        self.nodes.push(Node {
            field,
            parent,
            step,
            path: match step {
                Step::Key(_) => format!("{above}.{}", field.name),
                Step::Items | Step::Values => format!("{above}[]"),
            },
            kind: field.effective_type().filter(|_| !holds_any_json(field)),
            masked: inherited || is_personal(field),
        });
        for child in &field.fields {
            self.add_node(child, Some(index), key_of(child));
        }
        if let Some(items) = &field.items {
            let is_map = self.nodes[index].kind == Some(LogicalType::Map);
            let step = if is_map { Step::Values } else { Step::Items };
            self.add_node(items, Some(index), step);
        }
        self.nodes[index].masked = self.nodes[index..].iter().any(|node| node.masked);
    }

    fn add_field_checks(&mut self, node: usize) {
        let Node {
            field,
            parent,
            kind,
            ..
        } = self.nodes[node];
        if parent.is_none() {
            self.add(Some(node), "present", Test::Present(node));
        }
        if kind.is_some() {
            self.add(Some(node), "type", Test::Values(node, Fault::WrongType));
        }
        if field.primary_key {
            self.add(
                Some(node),
                "primary key not null",
                Test::Values(node, Fault::Null),
            );
        } else if field.required {
            self.add(Some(node), "required", Test::Values(node, Fault::Null));
        }
        if field.unique {
            self.add(Some(node), "unique", Test::Duplicates(vec![node]));
        }
        for (label, test) in constraints::tests(node, field, kind) {
            self.add(Some(node), label, test);
        }
        for rule in &field.quality {
            rules::add(self, Some(node), rule);
        }
    }

    /// For a nested field. Only the data's type shows whether it can be missing: JSON may leave it out.
    pub fn expect_member(&mut self, node: usize) {
        self.add(Some(node), "present", Test::Present(node));
    }

    fn path(&self, node: Option<usize>) -> &str {
        node.map_or(&self.object.name, |node| &self.nodes[node].path)
    }

    fn add(&mut self, node: Option<usize>, label: &str, test: Test) -> &mut Planned {
        let path = self.path(node).to_owned();
        let plain = format!("{path}: {label}").replace(char::is_control, " ");
        let mut name = plain.clone();
        let mut ordinal = 1;
        while !self.names.insert(name.clone()) {
            ordinal += 1;
            name = format!("{plain} ({ordinal})");
        }
        self.checks.push_mut(Planned {
            name,
            path,
            test,
            warning: false,
            thresholds: Vec::new(),
            percent: false,
            is_boolean: false,
            level: None,
        })
    }

    /// By its path, with or without the object's name, or by its stored name.
    fn find(&self, name: &str) -> Option<usize> {
        let prefix = self.object.name.len() + 1;
        let by = |matches: &dyn Fn(&Node) -> bool| self.nodes.iter().position(matches);
        by(&|node| node.path == name)
            .or_else(|| by(&|node| node.path.get(prefix..) == Some(name)))
            .or_else(|| by(&|node| node.parent.is_none() && node.step == Step::Key(name)))
    }

    /// Every name by which a file or a query may call it.
    pub fn aliases(&self) -> Vec<&'a str> {
        sources::aliases(self.object)
    }

    /// What a source is told of it.
    pub fn wanted(&self, contract: &'a Contract) -> Wanted<'a> {
        let column = |node: &Node<'a>| match node.step {
            Step::Key(name) if node.parent.is_none() => Some(WantedColumn {
                name,
                field: node.field,
                is_masked: node.masked,
            }),
            _ => None,
        };
        let subject = self.object.registry_subject.as_deref();
        Wanted {
            object: self.object,
            columns: self.nodes.iter().filter_map(column).collect(),
            subject: subject.or(contract.registry_subject.as_deref()),
            has_sql_rules: (self.checks.iter()).any(|check| matches!(check.test, Test::Sql(..))),
        }
    }

    /// The nearest array or map around a node. `None` if each row has one value of it.
    pub fn scope(&self, node: usize) -> Option<usize> {
        std::iter::successors(Some(node), |node| self.nodes[*node].parent)
            .find(|node| !matches!(self.nodes[*node].step, Step::Key(_)))
    }

    pub fn primary_key(&self) -> Vec<usize> {
        let is_key = |node: &usize| self.nodes[*node].field.primary_key;
        let mut key: Vec<_> = (0..self.nodes.len()).filter(is_key).collect();
        key.retain(|node| self.scope(*node).is_none());
        key.sort_by_key(|node| {
            self.nodes[*node]
                .field
                .primary_key_position
                .unwrap_or(u32::MAX)
        });
        key
    }

    /// The path without the object's name.
    pub fn label(&self, node: usize) -> &str {
        &self.nodes[node].path[self.object.name.len() + 1..]
    }
}

impl Planned {
    pub fn allows(&self, measured: f64) -> bool {
        if self.thresholds.is_empty() {
            return measured == 0.0;
        }
        self.thresholds.iter().all(|threshold| match *threshold {
            Threshold::Equal(n) => measured == n,
            Threshold::NotEqual(n) => measured != n,
            Threshold::Above(n) => measured > n,
            Threshold::AtLeast(n) => measured >= n,
            Threshold::Below(n) => measured < n,
            Threshold::AtMost(n) => measured <= n,
            Threshold::Between(low, high) => low < measured && measured < high,
            Threshold::NotBetween(low, high) => measured <= low || high <= measured,
        })
    }

    /// Whether a single bad value fails it, however many rows there are.
    pub fn tolerates_nothing(&self) -> bool {
        let least = if self.percent { f64::MIN_POSITIVE } else { 1.0 };
        self.allows(0.0) && !self.allows(least)
    }
}

impl Fault {
    /// What a value with this fault is: `null`, `below 0`.
    pub fn describe(&self, node: &Node) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Missing(_) => "missing".into(),
            Self::WrongType => format!("not of type {}", node.kind.map_or("", LogicalType::as_str)),
            Self::Breaks(all) => {
                let each: Vec<_> = all.iter().map(Constraint::describe_breach).collect();
                each.join(" or ")
            }
        }
    }
}

fn key_of(field: &Field) -> Step<'_> {
    Step::Key(field.physical_name.as_deref().unwrap_or(&field.name))
}

/// Fields or items promise a shape, whatever an import has marked.
fn holds_any_json(field: &Field) -> bool {
    field.extra.property("anyJson") == Some(&Value::Bool(true))
        && field.fields.is_empty()
        && field.items.is_none()
}

fn is_personal(field: &Field) -> bool {
    let suspicion = contract::pii::Detector::default().suspect(&field.name, field);
    field.declared_pii().is_some() || suspicion.is_some() || contract::pii::is_classified(field)
}

//! Follows names in a query to the tables that they stand for.
//!
//! `SELECT *` in a CTE or a derived table reads nothing by itself: the table's columns show through
//! it, and count where an outer query names them.

mod walk;

use std::collections::{BTreeSet, HashMap, HashSet};

use super::findings::Findings;

type Objects = BTreeSet<usize>;
/// `o.customer.email`, in lower case.
type Chain = Vec<String>;

pub(super) struct Scopes<'f, 'c> {
    findings: &'f mut Findings<'c>,
    open: Vec<Scope>,
    /// Set by the parent of a query, and taken when the walk reaches that query.
    roles: HashMap<*const sqlparser::ast::Query, Role>,
    /// Expressions that are part of a longer name.
    inside_chain: HashSet<*const sqlparser::ast::Expr>,
    /// What shows through the query that ended last.
    last_shown: Objects,
    objects: Objects,
    expression_depth: usize,
}

/// A statement, a query or one `SELECT` of it.
#[derive(Default)]
struct Scope {
    role: Role,
    tables: Vec<Table>,
    ctes: Vec<(String, Objects)>,
    references: Vec<Chain>,
    /// Names that a subquery could not place, which may belong to a query around it.
    outward: Vec<Chain>,
    /// Each `*`, with its qualifier.
    stars: Vec<(Chain, Star)>,
    /// The objects whose columns show through.
    shown: Objects,
}

#[derive(Default, Clone, PartialEq)]
enum Role {
    /// Whoever gets the rows reads all their columns.
    #[default]
    Result,
    Cte(String),
    Derived,
    /// `EXISTS`, or a derived table that sees the tables beside it.
    Correlated,
}

#[derive(Clone, Copy, PartialEq)]
enum Star {
    ShowsThrough,
    /// The columns are matched by place, renamed or compared, so each one matters.
    ReadsAll,
}

#[derive(Clone)]
struct Table {
    name: String,
    /// Empty for a table that is none of the contract's.
    objects: Objects,
    is_stored: bool,
}

impl<'f, 'c> Scopes<'f, 'c> {
    pub(super) fn new(findings: &'f mut Findings<'c>) -> Self {
        Self {
            findings,
            open: vec![Scope::default()],
            roles: HashMap::new(),
            inside_chain: HashSet::new(),
            last_shown: Objects::new(),
            objects: Objects::new(),
            expression_depth: 0,
        }
    }

    /// The objects that the statements use.
    pub(super) fn into_objects(self) -> Objects {
        self.objects
    }

    fn scope(&mut self) -> &mut Scope {
        self.open
            .last_mut()
            .expect("the outermost scope stays open")
    }

    fn cte(&self, name: &[String]) -> Option<&Objects> {
        let mut ctes = self.open.iter().flat_map(|scope| &scope.ctes);
        let found = ctes.rfind(|(cte, _)| name == std::slice::from_ref(cte));
        found.map(|(_, shown)| shown)
    }

    fn objects_named(&mut self, name: &[String]) -> Objects {
        if let Some(shown) = self.cte(name) {
            return shown.clone();
        }
        let objects = self.findings.objects_named(&name.join("."));
        for object in &objects {
            self.findings.use_object(*object);
        }
        self.objects.extend(&objects);
        objects
    }

    fn read_all(&mut self, objects: &Objects, why: &str) {
        for object in objects {
            self.findings.read_all(*object, why);
        }
    }

    /// Ends the innermost scope. What it could not place is left in its `outward`.
    fn close(&mut self) -> Scope {
        let mut scope = self.open.pop().unwrap_or_default();
        for (qualifier, star) in std::mem::take(&mut scope.stars) {
            let is_meant = |table: &&Table| qualifier.last().is_none_or(|name| *name == table.name);
            let tables: Vec<&Table> = scope.tables.iter().filter(is_meant).collect();
            let objects: Objects = tables.iter().flat_map(|t| &t.objects).copied().collect();
            match star {
                // A nested field's `*`, or that of a table further out.
                _ if tables.is_empty() && !qualifier.is_empty() => scope.references.push(qualifier),
                Star::ShowsThrough => scope.shown.extend(objects),
                Star::ReadsAll => self.read_all(&objects, "The query takes all columns at once"),
            }
        }
        for chain in std::mem::take(&mut scope.references) {
            if !self.place(&chain, &scope.tables) {
                scope.outward.push(chain);
            }
        }
        scope
    }

    /// Whether the name is known to belong to one of these tables.
    fn place(&mut self, chain: &[String], tables: &[Table]) -> bool {
        let qualified = (1..chain.len()).find_map(|at| {
            let table = tables.iter().find(|table| table.name == chain[at - 1])?;
            Some((table, &chain[at..]))
        });
        if let Some((table, column)) = qualified {
            for object in &table.objects {
                // A CTE or a derived table may add columns of its own.
                if !self.findings.read(*object, column) && table.is_stored {
                    let (object, column) = (self.findings.name(*object), &column[0]);
                    self.findings.note(format!(
                        "`{object}` has no field `{}`.",
                        contract::words::excerpt(column, 80)
                    ));
                }
            }
            // `customer.email` may be a nested field of `orders` although `customer` is joined.
            self.place_unqualified(chain, tables);
            return true;
        }
        if self.place_unqualified(chain, tables) {
            return true;
        }
        let row = tables
            .iter()
            .find(|table| chain == std::slice::from_ref(&table.name));
        row.inspect(|row| self.read_all(&row.objects, "The query takes whole rows"))
            .is_some()
    }

    fn place_unqualified(&mut self, chain: &[String], tables: &[Table]) -> bool {
        let mut found = false;
        for object in tables.iter().flat_map(|table| &table.objects) {
            found |= self.findings.read(*object, chain);
        }
        if found && tables.iter().any(|table| table.objects.is_empty()) {
            let column = &chain[0];
            self.findings.note(format!(
                "`{column}` does not name its table and may belong to another. It is included."
            ));
        }
        found
    }
}

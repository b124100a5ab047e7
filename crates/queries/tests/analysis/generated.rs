//! Random queries over tables of integers. The same seed gives the same queries.

/// The names overlap, so that one without a table may mean a column further out.
pub const TABLES: [(&str, [&str; 6]); 4] = [
    ("t0", ["id", "a", "b", "c", "p0", "q0"]),
    ("t1", ["id", "a", "d", "e", "p1", "q1"]),
    ("t2", ["id", "b", "d", "f", "p2", "q2"]),
    ("t3", ["k", "c", "e", "f", "p3", "q3"]),
];

#[derive(Clone)]
struct Table {
    name: String,
    columns: Vec<String>,
}

pub struct Generator {
    state: u64,
    names: usize,
    ctes: Vec<Table>,
    /// The tables of each query around the place that is written.
    scopes: Vec<Vec<Table>>,
    /// Whether the last query has a `*` whose columns nothing need read.
    pub has_inner_star: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            state: seed,
            names: 0,
            ctes: Vec::new(),
            scopes: Vec::new(),
            has_inner_star: false,
        }
    }

    fn below(&mut self, end: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.state >> 33) as usize % end
    }

    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())].clone()
    }

    fn name(&mut self, start: &str) -> String {
        self.names += 1;
        format!("{start}{}", self.names)
    }

    pub fn next_query(&mut self) -> String {
        self.has_inner_star = false;
        let width = 1 + self.below(3);
        self.query(2, width).0
    }

    fn column(&mut self) -> String {
        let outward = if self.below(4) == 0 {
            self.below(self.scopes.len())
        } else {
            0
        };
        let scope = self.scopes[self.scopes.len() - 1 - outward].clone();
        let table = self.pick(&scope);
        let column = self.pick(&table.columns);
        let having = |scope: &Vec<Table>| {
            scope
                .iter()
                .filter(|table| table.columns.contains(&column))
                .count()
        };
        let is_clear = self
            .scopes
            .iter()
            .rev()
            .map(having)
            .find(|count| *count > 0)
            == Some(1);
        match self.below(4) {
            0 | 1 if is_clear => column,
            2 => format!("{}.{}", table.name.to_uppercase(), column.to_uppercase()),
            _ => format!("{}.\"{column}\"", table.name),
        }
    }

    /// Fills in `#` with a value, `?` with a condition and `@` with a query of one column.
    fn fill(&mut self, forms: &[&str], depth: usize) -> String {
        let form = self.pick(forms);
        String::from_iter(form.chars().map(|mark| match (mark, depth.checked_sub(1)) {
            ('#', None) => self.column(),
            ('#', Some(depth)) => self.value(depth),
            ('?', None) => format!("{} > 0", self.column()),
            ('?', Some(depth)) => self.condition(depth),
            ('@', None) => "select 1".to_owned(),
            ('@', Some(depth)) => self.query(depth, 1).0,
            (other, _) => other.to_string(),
        }))
    }

    fn value(&mut self, depth: usize) -> String {
        if self.below(3) > 0 {
            return self.column();
        }
        self.fill(
            &[
                "(# + #)",
                "coalesce(#, 0)",
                "case when ? then # else # end",
                "cast(# as bigint)::int",
                "(@)",
                "(array[#, 1])[#]",
                "length(substring(#::text from # for 2))",
                "greatest(#, #)",
                "extract(year from to_timestamp(#) at time zone 'utc')::int",
                "position('1' in trim(#::text))",
            ],
            depth,
        )
    }

    fn condition(&mut self, depth: usize) -> String {
        self.fill(
            &[
                "# = #",
                "# is not null",
                "(? or not ?)",
                "# between # and 9",
                "# in (1, #)",
                "# in (@)",
                "exists (@)",
                "# > all (@)",
                "(#, 1) is distinct from (#, 2)",
                "#::text like 'a%'",
                "# = any (array[1, #])",
            ],
            depth,
        )
    }

    /// A table, and how it is written in `FROM`.
    fn table(&mut self, depth: usize, beside: &[Table]) -> (String, Table) {
        let name = self.name("r");
        let (text, columns) = match self.below(8) {
            0 | 1 if !self.ctes.is_empty() => {
                let cte = self.pick(&self.ctes.clone());
                (format!("{} {name}", cte.name), cte.columns)
            }
            2 if depth > 0 => {
                let (query, columns) = self.query(depth - 1, 2);
                (format!("({query}) {name}"), columns)
            }
            kind @ (3 | 4) if depth > 0 && !beside.is_empty() => {
                self.scopes.push(beside.to_vec());
                let (text, columns) = match kind {
                    3 => self.query(depth - 1, 2),
                    _ => (
                        self.fill(&["unnest(array[#, #])", "generate_series(1, #)"], 0),
                        vec!["a".to_owned()],
                    ),
                };
                self.scopes.pop();
                match kind {
                    3 => (format!("lateral ({text}) {name}"), columns),
                    _ => (format!("{text} {name} (a)"), columns),
                }
            }
            kind => {
                let (table, columns) = self.pick(&TABLES);
                let has_star = kind == 5 && self.below(4) == 0;
                self.has_inner_star |= has_star;
                let table = if has_star {
                    format!("(select * from {table})")
                } else {
                    format!("pg_temp.{table}")
                };
                (
                    format!("{table} as {name}"),
                    columns.map(str::to_owned).to_vec(),
                )
            }
        };
        (text, Table { name, columns })
    }

    /// Opens a scope.
    fn from(&mut self, depth: usize) -> String {
        let (mut text, first) = self.table(depth, &[]);
        let mut tables = vec![first];
        for _ in 0..self.below(3) {
            let (next, table) = self.table(depth, &tables);
            let shared = tables[0]
                .columns
                .iter()
                .find(|name| tables.len() == 1 && table.columns.contains(name))
                .cloned();
            tables.push(table);
            self.scopes.push(tables.clone());
            text += &match (self.below(5), shared) {
                (0, Some(shared)) => format!(" left join {next} using ({shared})"),
                (1, Some(_)) => format!(" natural join {next}"),
                (2, _) => format!(" cross join {next}"),
                _ => format!(" join {next} on {}", self.condition(0)),
            };
            self.scopes.pop();
        }
        self.scopes.push(tables);
        text
    }

    fn select(&mut self, depth: usize, names: &[String]) -> String {
        let from = self.from(depth);
        let is_grouped = self.below(6) == 0;
        let mut items = Vec::new();
        for name in names {
            let value = match self.below(6) {
                _ if is_grouped => self.fill(
                    &[
                        "max(#)",
                        "(count(*) filter (where ?))::int",
                        "count(*)::int",
                    ],
                    0,
                ),
                0 => self.fill(
                    &["max(#) over (partition by # order by #)", "lag(#) over w"],
                    0,
                ),
                _ => self.value(depth),
            };
            items.push(format!("{value} as {name}"));
        }
        let mut text = format!("select {} from {from}", items.join(", "));
        text += &self.fill(&["", " where ?"], depth);
        if is_grouped {
            text += &self.fill(
                &[
                    "",
                    " group by #",
                    " group by rollup (#, #) having count(#) > 1",
                ],
                0,
            );
        } else if text.contains("over w") {
            text += &self.fill(&[" window w as (order by #)"], 0);
        }
        if !is_grouped {
            text += &self.fill(&["", "", " order by 1", " order by # limit 1"], 0);
        }
        self.scopes.pop();
        text
    }

    fn query(&mut self, depth: usize, width: usize) -> (String, Vec<String>) {
        let start = self.below(6);
        let names = Vec::from_iter(
            ["a", "x", "id", "y", "d", "z", "b", "k"][start..start + width]
                .iter()
                .map(|name| name.to_string()),
        );
        let (outer, mut text) = (self.ctes.len(), String::new());
        if depth > 0 && self.below(3) == 0 {
            let (query, columns) = self.query(depth - 1, 3);
            // It may hide a table.
            let name = if self.below(3) == 0 {
                "t0".to_owned()
            } else {
                self.name("w")
            };
            text = format!("with {name} as ({query}) ");
            self.ctes.retain(|cte| cte.name != name);
            self.ctes.push(Table { name, columns });
        }
        let select = self.select(depth, &names);
        text += &match self.below(6) {
            0 => {
                let operator = self.pick(&["union", "union all", "except", "intersect"]);
                format!(
                    "({select}) {operator} ({})",
                    self.select(depth.saturating_sub(1), &names)
                )
            }
            _ => select,
        };
        self.ctes.truncate(outer);
        (text, names)
    }
}

//! The numbers that one scan of a table gives.

use std::collections::{BTreeSet, HashMap};

use sources::{Connection, Error, QueryError, Row, Unread, text};

use crate::sql::Compiler;

/// PostgreSQL allows 1,664 columns in a result, and SQLite 2,000.
pub const PER_SCAN: usize = 1500;

/// Aggregates, each with the scope whose rows it runs over.
#[derive(Default)]
pub struct Measures {
    wanted: Vec<(Option<usize>, String)>,
    known: HashMap<(Option<usize>, String), Measure>,
}

#[derive(Clone, Copy)]
pub struct Measure(usize);

impl Measure {
    /// Its name in the scan's answer.
    pub fn column(self) -> String {
        format!("m{}", self.0)
    }
}

pub struct Answers(Vec<Result<Option<f64>, String>>);

impl Measures {
    pub fn add(&mut self, scope: Option<usize>, aggregate: String) -> Measure {
        *self
            .known
            .entry((scope, aggregate))
            .or_insert_with_key(|key| {
                self.wanted.push(key.clone());
                Measure(self.wanted.len() - 1)
            })
    }

    pub fn rows(&mut self, scope: Option<usize>) -> Measure {
        self.add(scope, "COUNT(*)".into())
    }

    pub fn take(
        &self,
        connection: &mut dyn Connection,
        compiler: &Compiler,
    ) -> Result<Answers, Unread> {
        let mut answers = Answers(vec![Ok(None); self.wanted.len()]);
        let scopes: BTreeSet<_> = self.wanted.iter().map(|(scope, _)| *scope).collect();
        for scope in scopes {
            let all: Vec<_> = (0..self.wanted.len())
                .filter(|at| self.wanted[*at].0 == scope)
                .collect();
            match compiler.relation(scope) {
                Ok(relation) => (all.chunks(PER_SCAN))
                    .try_for_each(|some| self.scan(connection, &relation, some, &mut answers))?,
                Err(why) => all.iter().for_each(|at| answers.0[*at] = Err(why.clone())),
            }
        }
        Ok(answers)
    }

    /// A query that is refused is halved, so that one bad pattern costs only its own check.
    fn scan(
        &self,
        connection: &mut dyn Connection,
        relation: &str,
        some: &[usize],
        answers: &mut Answers,
    ) -> Result<(), Unread> {
        let list: Vec<_> = some
            .iter()
            .map(|at| format!("{} AS {}", self.wanted[*at].1, Measure(*at).column()))
            .collect();
        match connection.query(&format!("SELECT {} FROM {relation} AS t", list.join(", "))) {
            Ok(rows) => {
                let row: Row = rows.into_iter().next().unwrap_or_default();
                for (at, value) in some.iter().zip(row) {
                    answers.0[*at] = Ok(value.as_deref().and_then(text::number));
                }
            }
            // The first measure counts the table's rows. Without that, nothing can be read.
            Err(QueryError::Refused(why)) if some == [0] => {
                return Err(Error::Unreachable(why).into());
            }
            Err(QueryError::Refused(why)) if some.len() == 1 => answers.0[some[0]] = Err(why),
            Err(QueryError::Refused(_)) => {
                let (left, right) = some.split_at(some.len() / 2);
                self.scan(connection, relation, left, answers)?;
                self.scan(connection, relation, right, answers)?;
            }
            Err(QueryError::Stopped(why)) => return Err(Unread::because(why)),
            Err(QueryError::Fatal(error)) => return Err(error.into()),
        }
        Ok(())
    }
}

impl Answers {
    pub fn number(&self, measure: Measure) -> Result<Option<f64>, String> {
        self.0[measure.0].clone()
    }

    pub fn count(&self, measure: Measure) -> Result<u64, String> {
        let number = self.number(measure)?;
        number
            .map(|count| count as u64)
            .ok_or_else(|| "the query gave no count".into())
    }
}

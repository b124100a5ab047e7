//! Where a value comes from, in terms of the stored tables that a script names.

use std::rc::Rc;

use api::{Doubt, Flow};

use crate::tables::TableId;

/// A name in lower case. Quotes make no difference: databases disagree on letter case, and in
/// doubt a field counts.
pub(crate) type Key = Rc<str>;

/// Stands between a column and the names nested in it.
pub(crate) const NESTING: char = '\0';

pub(crate) fn key(name: &str) -> Key {
    let may_change = |found, byte: u8| found | byte.is_ascii_uppercase() | !byte.is_ascii();
    match name.bytes().fold(false, may_change) {
        true => name.to_lowercase().into(),
        false => name.into(),
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Name {
    pub written: Rc<str>,
    pub key: Key,
}

impl Name {
    pub fn new(written: &str) -> Self {
        let key = key(written);
        let written = if *key == *written {
            key.clone()
        } else {
            written.into()
        };
        Self { written, key }
    }
}

/// Why all columns of a table count, the surest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Why {
    Asked,
    Unstated,
    Dynamic,
    Unparsed,
}

impl Why {
    pub fn doubt(self) -> Option<Doubt> {
        match self {
            Self::Asked => None,
            Self::Unstated => Some(Doubt::Unstated),
            Self::Dynamic => Some(Doubt::Dynamic),
            Self::Unparsed => Some(Doubt::Unparsed),
        }
    }
}

impl From<Doubt> for Why {
    fn from(doubt: Doubt) -> Self {
        match doubt {
            Doubt::Unstated => Self::Unstated,
            Doubt::Dynamic => Self::Dynamic,
            Doubt::Unparsed => Self::Unparsed,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Part {
    /// Which rows the table has.
    Rows,
    /// With what is nested in it, after [`NESTING`].
    Column(Key),
    /// The columns whose names are not known.
    Others,
    All(Why),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Source {
    pub table: TableId,
    pub part: Part,
}

/// How far a flow is from a copy.
pub(crate) fn distance(flow: Flow) -> u8 {
    match flow {
        Flow::Copied => 0,
        Flow::Computed => 1,
        Flow::Filters => 2,
    }
}

/// The flow of one step after another.
pub(crate) fn then(first: Flow, second: Flow) -> Flow {
    std::cmp::max_by_key(first, second, |flow| distance(*flow))
}

/// Sources in order, each with the most direct of its flows.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Lineage(Vec<(Source, Flow)>);

impl Lineage {
    pub fn of(table: TableId, part: Part, flow: Flow) -> Self {
        Self(vec![(Source { table, part }, flow)])
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Source, Flow)> {
        self.0.iter()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn insert(&mut self, source: &Source, flow: Flow) {
        match self.0.binary_search_by(|(own, _)| own.cmp(source)) {
            Ok(at) if distance(flow) < distance(self.0[at].1) => self.0[at].1 = flow,
            Ok(_) => {}
            Err(at) => self.0.insert(at, (source.clone(), flow)),
        }
    }

    /// The other value goes into this one, in the way of `flow`.
    pub fn add(&mut self, other: &Self, flow: Flow) {
        for (source, own) in &other.0 {
            self.insert(source, then(*own, flow));
        }
    }

    pub fn with_flow(mut self, flow: Flow) -> Self {
        self.0
            .iter_mut()
            .for_each(|(_, own)| *own = then(*own, flow));
        self
    }

    /// What is nested in this value under these names.
    pub fn member(self, names: &[Key]) -> Self {
        const MAX_PATH_BYTES: usize = 512;
        if names.is_empty() {
            return self;
        }
        let mut member = Self::default();
        for (mut source, mut flow) in self.0 {
            match &source.part {
                Part::Column(path) if flow == Flow::Copied && path.len() < MAX_PATH_BYTES => {
                    let mut path = path.to_string();
                    for name in names {
                        path.push(NESTING);
                        path.push_str(name);
                    }
                    source.part = Part::Column(path.into());
                }
                _ => flow = then(flow, Flow::Computed),
            }
            member.insert(&source, flow);
        }
        member
    }
}

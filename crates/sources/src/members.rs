//! What a column's type says of the values inside it.

use contract::Field;

use crate::connection::position_of;

/// Empty where the type says nothing, as of JSON.
#[derive(Clone, Default)]
pub struct Members {
    /// Of a struct.
    pub named: Vec<(String, Members)>,
    /// Of a list's items, or of a map's values.
    pub items: Option<Box<Members>>,
}

impl Members {
    pub(crate) fn of_type(kind: &Field) -> Self {
        let member = |own: &Field| (own.name.clone(), Self::of_type(own));
        Self {
            named: kind.fields.iter().map(member).collect(),
            items: kind.items.as_ref().map(|own| Self::of_type(own).into()),
        }
    }

    /// From a JSON array of paths. Each step is a member's name, or null for a list's items.
    pub(crate) fn of_paths(json: &str) -> Self {
        let mut all = Self::default();
        for path in serde_json::from_str::<Vec<Vec<Option<String>>>>(json).unwrap_or_default() {
            path.into_iter().fold(&mut all, Self::enter);
        }
        all
    }

    fn enter(&mut self, step: Option<String>) -> &mut Self {
        let Some(name) = step else {
            return self.items.get_or_insert_default();
        };
        match self.named.iter().position(|(own, _)| *own == name) {
            Some(at) => &mut self.named[at].1,
            None => &mut self.named.push_mut((name, Self::default())).1,
        }
    }

    /// With its stored name. It is found as a table's column is.
    pub fn member(&self, name: &str) -> Option<&(String, Self)> {
        position_of(self.named.iter().map(|(own, _)| own.as_str()), name).map(|at| &self.named[at])
    }
}

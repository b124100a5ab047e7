//! Which of a contract's fields one page shows: filtered, folded and paged.

use std::collections::HashSet;

use catalog::glossary::business_name;
use catalog::links;
use contract::matching::Matcher;
use contract::{FieldAt, Object};

use super::{ContractPage, FIELDS_PER_PAGE, personal_data};

/// More folds do not fit in an address.
const MAX_TOGGLED: usize = 40;

#[derive(Debug, Clone, Default)]
pub struct TreeView {
    pub filter: String,
    pub skipped: usize,
    /// Whether nested fields start hidden.
    pub folded: bool,
    /// The paths that are the other way round.
    pub toggled: Vec<String>,
}

pub(super) struct Row<'a> {
    pub(super) at: FieldAt<'a>,
    /// `None` if there is nothing to fold.
    pub(super) is_open: Option<bool>,
}

pub(super) struct Branch<'a> {
    pub(super) object: &'a Object,
    pub(super) rows: Vec<Row<'a>>,
}

#[derive(Default)]
pub(super) struct Shown<'a> {
    pub(super) branches: Vec<Branch<'a>>,
    pub(super) fields: usize,
    /// On all pages together.
    pub(super) rows: usize,
    pub(super) skipped: usize,
    pub(super) has_nesting: bool,
}

impl TreeView {
    pub(super) fn is_filtered(&self) -> bool {
        !self.filter.trim().is_empty()
    }

    /// To go after the address of the tab.
    pub(super) fn query(&self) -> String {
        let mut query = String::new();
        query.extend(
            self.is_filtered()
                .then(|| format!("&filter={}", links::encode(&self.filter))),
        );
        query.extend((self.skipped > 0).then(|| format!("&from={}", self.skipped)));
        query.extend(self.folded.then_some("&folded"));
        query.extend(
            self.toggled
                .iter()
                .map(|path| format!("&toggle={}", links::encode(path))),
        );
        query
    }

    pub(super) fn toggling(&self, path: &str) -> Self {
        let mut toggled = self.toggled.clone();
        toggled.retain(|own| own != path);
        toggled.extend((toggled.len() == self.toggled.len()).then(|| path.to_owned()));
        toggled.drain(..toggled.len().saturating_sub(MAX_TOGGLED));
        Self {
            toggled,
            ..self.clone()
        }
    }

    fn matching<'a>(&self, data: &ContractPage, fields: Vec<FieldAt<'a>>) -> Vec<Row<'a>> {
        let matcher = Matcher::new(&self.filter);
        let fits = |at: &FieldAt<'_>| {
            let field = at.field;
            let is_personal = personal_data::is_marked(field, data.reviews.get(&at.path));
            // The editor's filter looks in the same texts.
            matcher.matches([
                at.path.as_str(),
                business_name(&field.extra).unwrap_or_default(),
                &field.type_label(),
                field.logical_type.map_or("", |kind| kind.as_str()),
                field.physical_type.as_deref().unwrap_or_default(),
                field.description.as_deref().unwrap_or_default(),
                field.physical_name.as_deref().unwrap_or_default(),
                &field.former_names.join(" "),
                &field.tags.join(" "),
                if is_personal { "pii" } else { "" },
            ])
        };
        let found = fields.into_iter().filter(fits);
        found.map(|at| Row { at, is_open: None }).collect()
    }

    fn unfolded<'a>(&self, fields: Vec<FieldAt<'a>>) -> Vec<Row<'a>> {
        let toggled: HashSet<&str> = self.toggled.iter().map(String::as_str).collect();
        let (mut rows, mut deepest) = (Vec::new(), usize::MAX);
        let mut fields = fields.into_iter().peekable();
        while let Some(at) = fields.next() {
            if at.depth > deepest {
                continue;
            }
            let has_children = fields.peek().is_some_and(|next| next.depth > at.depth);
            let is_open = has_children.then(|| self.folded == toggled.contains(at.path.as_str()));
            deepest = if is_open == Some(false) {
                at.depth
            } else {
                usize::MAX
            };
            rows.push(Row { at, is_open });
        }
        rows
    }

    pub(super) fn show<'a>(&self, data: &'a ContractPage) -> Shown<'a> {
        let mut shown = Shown::default();
        let mut branches = Vec::new();
        for object in &data.model.objects {
            let fields = object.all_fields();
            shown.fields += fields.len();
            shown.has_nesting |= fields.iter().any(|at| at.depth > 0);
            let rows = match self.is_filtered() {
                true => self.matching(data, fields),
                false => self.unfolded(fields),
            };
            let start = shown.rows;
            shown.rows += rows.len();
            branches.push((start, Branch { object, rows }));
        }
        let last_page = shown.rows.saturating_sub(1) / FIELDS_PER_PAGE * FIELDS_PER_PAGE;
        shown.skipped = if self.skipped < shown.rows {
            self.skipped
        } else {
            last_page
        };
        let end = shown.skipped + FIELDS_PER_PAGE;
        for (start, mut branch) in branches {
            let is_on_page = start >= shown.skipped && (start < end || end == shown.rows);
            let is_bare = branch.rows.is_empty() && is_on_page && !self.is_filtered();
            branch.rows.truncate(end.saturating_sub(start));
            let before = shown.skipped.saturating_sub(start).min(branch.rows.len());
            branch.rows.drain(..before);
            if is_bare || !branch.rows.is_empty() {
                shown.branches.push(branch);
            }
        }
        shown
    }
}

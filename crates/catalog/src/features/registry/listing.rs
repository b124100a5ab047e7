//! The registry as its pages show it.

use api::Page;
use contract::matching::Matcher;
use jiff::Timestamp;
use store::{Column, FromRow, Query};

use super::settings::Defaults;
use super::subjects::Subject;
use super::{Compatibility, Mode, RegistryArea, SchemaType};
use crate::base::db::Store;
use crate::base::{Actor, Error, Paging, Result};

const SUBJECTS: &str = "
    SELECT r.*, s.id, s.kind, v.registered_at FROM registry_subjects r
    LEFT JOIN registry_versions v ON v.subject = r.name AND v.version = r.latest
    LEFT JOIN registry_schemas s ON s.id = v.id";

#[derive(Debug, Clone)]
pub struct SubjectSummary {
    pub name: String,
    /// `None` if an admin made it for no team.
    pub owner: Option<String>,
    /// The id of the contract that it is bound to.
    pub contract: Option<String>,
    /// These four are `None` while it has no version that is not deleted.
    pub latest_version: Option<i64>,
    pub latest_id: Option<i64>,
    pub kind: Option<SchemaType>,
    pub updated_at: Option<Timestamp>,
    /// The level in force: its own, or the registry's.
    pub level: Compatibility,
    pub has_own_level: bool,
    /// Set while the level is `NONE`.
    pub none_since: Option<Timestamp>,
    /// Set while the level is `NONE` and the subject is bound.
    pub none_until: Option<Timestamp>,
    /// The mode in force.
    pub mode: Mode,
    pub has_own_mode: bool,
}

#[derive(Debug, Clone, Default)]
pub struct SubjectFilter {
    /// Words of the name, or of the owner's slug or name.
    pub q: Option<String>,
    pub owner: Option<String>,
    pub on_none: bool,
    pub without_contract: bool,
}

record! {
    #[derive(Debug, Clone)]
    pub struct VersionSummary {
        pub version: i64,
        pub id: i64,
        pub kind: SchemaType as parsed,
        pub deleted: bool,
        pub registered_by: String,
        pub registered_at: Timestamp,
    }
}

struct Row {
    subject: Subject,
    id: Option<i64>,
    kind: Option<SchemaType>,
    registered_at: Option<Timestamp>,
}

impl FromRow for Row {
    fn from_row(row: &store::Row) -> store::Result<Self> {
        Ok(Self {
            subject: Subject::from_row(row)?,
            id: Column::named(row, "id")?,
            kind: row.parsed_optional("kind")?,
            registered_at: Column::named(row, "registered_at")?,
        })
    }
}

async fn summaries(store: &mut Store, query: Query) -> Result<Vec<SubjectSummary>> {
    let defaults = Defaults::get(store).await?;
    let rows: Vec<Row> = query.all(store).await?;
    let now = store.now;
    let summary = |row: Row| {
        let subject = row.subject.at(now);
        let level = subject.level(&defaults);
        let since = subject.level_since.or(defaults.level_since);
        SubjectSummary {
            level,
            has_own_level: subject.level.is_some(),
            none_since: since.filter(|_| level == Compatibility::None),
            none_until: subject.none_until,
            mode: subject.mode(&defaults),
            has_own_mode: subject.mode.is_some(),
            latest_version: subject.latest,
            latest_id: row.id,
            kind: row.kind,
            updated_at: row.registered_at,
            name: subject.name,
            owner: subject.owner,
            contract: subject.contract,
        }
    };
    Ok(rows.into_iter().map(summary).collect())
}

impl RegistryArea<'_> {
    /// By name: those with a version, and those that wait for one with a contract or a level.
    pub async fn subjects(
        self,
        actor: &Actor,
        filter: &SubjectFilter,
        paging: &Paging,
    ) -> Result<Page<SubjectSummary>> {
        let mut store = self.db.browse(actor).await?;
        let is_none = match Defaults::get(&mut store).await?.level {
            Compatibility::None => {
                "(r.level IS NULL AND r.contract IS NULL
                  OR r.level = 'NONE' AND (r.none_until IS NULL OR r.none_until > ?))"
            }
            _ => "r.level = 'NONE' AND (r.none_until IS NULL OR r.none_until > ?)",
        };
        let listed = match filter.without_contract {
            true => "r.contract IS NULL AND r.latest IS NOT NULL",
            false => "(r.latest IS NOT NULL OR r.contract IS NOT NULL OR r.level IS NOT NULL)",
        };
        let none_at = filter.on_none.then_some(store.now);
        let texts = |after: String, limit: i64| {
            sql!(
                format!(
                    "SELECT r.name, COALESCE(t.slug || ' ' || t.name, '') FROM registry_subjects r
                     LEFT JOIN teams t ON t.slug = r.owner
                     WHERE r.name > $1 AND {listed} [filters] ORDER BY r.name LIMIT $2"
                ),
                after,
                limit
            )
            .filter("r.owner = ?", filter.owner.as_ref())
            .filter(is_none, none_at)
        };
        let matcher = Matcher::new(filter.q.as_deref().unwrap_or_default());
        let names = paging
            .select_matching_keys(&mut store, &matcher, texts)
            .await?;
        let query = sql!(format!("{SUBJECTS} WHERE r.name IN [list] ORDER BY r.name")).list(names);
        let found = summaries(&mut store, query).await?;
        Ok(paging.page(found, |subject| subject.name.clone()))
    }

    pub async fn subject(self, actor: &Actor, name: &str) -> Result<SubjectSummary> {
        let query = sql!(format!("{SUBJECTS} WHERE r.name = $1"), name);
        let found = summaries(&mut self.db.browse(actor).await?, query)
            .await?
            .pop();
        found.ok_or_else(|| Error::NotFound(format!("There is no subject `{name}`.")))
    }

    /// The subjects that a contract binds, by name.
    pub async fn bound_subjects(self, actor: &Actor, id: &str) -> Result<Vec<SubjectSummary>> {
        let query = sql!(
            format!("{SUBJECTS} WHERE r.contract = $1 ORDER BY r.name"),
            id
        );
        summaries(&mut self.db.browse(actor).await?, query).await
    }

    /// Newest first, the soft-deleted among them.
    pub async fn subject_history(
        self,
        actor: &Actor,
        name: &str,
        paging: &Paging,
    ) -> Result<Page<VersionSummary>> {
        let versions = sql!(
            "SELECT v.version, v.id, s.kind, v.deleted, v.registered_by, v.registered_at
             FROM registry_versions v JOIN registry_schemas s ON s.id = v.id
             WHERE v.subject = $1 AND v.version < $2 ORDER BY v.version DESC LIMIT $3",
            name,
            paging.key(i64::MAX)?,
            paging.rows()
        )
        .all(&mut self.db.browse(actor).await?)
        .await?;
        Ok(paging.page(versions, |version: &VersionSummary| version.version))
    }
}

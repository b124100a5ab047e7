//! Deleting a subject or one of its versions.

use super::{RegistrationArea, admission};
use crate::base::Actor;
use crate::base::access::Action;
use crate::base::audit::EventKind;
use crate::features::registry::deleting::{Row, erase, one_version, soft_delete, whole_subject};
use crate::features::registry::error::no_subject;
use crate::features::registry::settings::Defaults;
use crate::features::registry::subjects::{self, Subject};
use crate::features::registry::{Result, SchemaCache, Target, Which};

impl RegistrationArea<'_> {
    /// Returns the versions that it deleted.
    pub async fn delete_subject(
        self,
        actor: &Actor,
        target: Target<'_>,
        permanent: bool,
    ) -> Result<Vec<i64>> {
        self.delete_from_subject(actor, target, None, permanent)
            .await
    }

    /// Returns the version's number.
    pub async fn delete_subject_version(
        self,
        actor: &Actor,
        target: Target<'_>,
        which: Which,
        permanent: bool,
    ) -> Result<i64> {
        let deleted = self.delete_from_subject(actor, target, Some(which), permanent);
        let version = deleted.await?.pop();
        version.ok_or_else(|| no_subject(target.subject))
    }

    async fn delete_from_subject(
        self,
        actor: &Actor,
        target: Target<'_>,
        which: Option<Which>,
        permanent: bool,
    ) -> Result<Vec<i64>> {
        actor.require(Action::ReadInternal)?;
        let name = target.subject;
        let mut tx = self.db.write(actor).await?;
        let rows: Vec<Row> = sql!(
            "SELECT version, id, deleted FROM registry_versions WHERE subject = $1 ORDER BY version",
            name
        )
        .all(&mut tx)
        .await?;
        if rows.is_empty() {
            return Err(no_subject(name));
        }
        let mut subject = Subject::for_write(&mut tx, target).await?;
        subject.require_writable(&Defaults::get(&mut tx).await?)?;
        let chosen = match which {
            None => whole_subject(name, rows, permanent)?,
            Some(which) => vec![one_version(name, &rows, which, permanent)?],
        };
        let versions: Vec<i64> = chosen.iter().map(|row| row.version).collect();
        let mut erasures = None;
        if permanent {
            erasures = Some(erase(&mut tx, name, &chosen).await?);
        } else {
            soft_delete(&mut tx, name, &versions).await?;
            if let Some(latest) = subject.latest.filter(|latest| versions.contains(latest)) {
                admission::before_delete(&mut tx, &subject, latest).await?;
            }
        }
        if which.is_none() {
            subject.set_level(None, tx.now);
            (subject.mode, subject.normalizes) = (None, None);
            subject.save(&mut tx).await?;
        }
        subjects::settle(&mut tx, name).await?;
        let how = if permanent { " permanently" } else { "" };
        let (kind, what) = match (which, versions.as_slice()) {
            (Some(_), [version]) => (EventKind::SchemaDeleted, format!("version {version} of ")),
            _ => (EventKind::SubjectDeleted, String::new()),
        };
        let summary = format!("deleted {what}the subject `{name}`{how}");
        subject.record(&mut tx, kind, summary).await?;
        tx.commit().await?;
        if let Some(erasures) = erasures {
            self.db.cache::<SchemaCache>().note_erasures(erasures);
        }
        Ok(versions)
    }
}

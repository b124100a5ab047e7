//! A team's deadlines, for a calendar feed. Calendar apps cannot sign in, so its URL is a secret.

use api::Answer;
use jiff::Timestamp;

use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::db::{Db, Store};
use crate::base::{Actor, Error, Result, links, secrets};
use crate::features::accounts;

#[derive(Debug, Clone)]
pub struct Calendar {
    pub team_name: String,
    /// Soonest first.
    pub deadlines: Vec<Deadline>,
}

#[derive(Debug, Clone)]
pub struct Deadline {
    /// Stays the same when the time moves, and differs between teams and installations.
    pub id: String,
    pub at: Timestamp,
    pub title: String,
    pub description: String,
    /// The path of its page.
    pub link: String,
}

record! {
    struct OpenProposal {
        number: i64,
        title: String,
        version: String,
        owner: String,
        notice_ends_at: Timestamp,
        release_at: Option<Timestamp>,
        release_missed: bool,
        /// What affects the team, if it is asked.
        summary: Option<String>,
        answer: Option<Answer>,
    }
}

record! {
    struct DeprecatedVersion {
        contract: String,
        title: String,
        version: String,
        line: i64,
        sunset_at: Timestamp,
    }
}

/// The end of a notice matters to the owner and to those who are asked, a release to every reader.
async fn of_proposals(store: &mut Store, team: &str) -> Result<Vec<Deadline>> {
    let proposals: Vec<OpenProposal> = sql!(
        "SELECT p.number, p.version, p.notice_ends_at, p.release_at, p.release_missed,
             c.title, c.owner, q.summary, q.answer
         FROM proposals AS p JOIN contracts AS c ON c.id = p.contract
             LEFT JOIN questions AS q ON q.proposal = p.number AND q.team = $1
         WHERE p.state = 'open' AND (c.owner = $1 OR EXISTS (
             SELECT 1 FROM subscriptions WHERE contract = p.contract AND team = $1))",
        team
    )
    .all(store)
    .await?;
    let mut deadlines = Vec::new();
    for proposal in proposals {
        let OpenProposal {
            number,
            title,
            version,
            owner,
            summary,
            ..
        } = &proposal;
        let deadline = |what: &str, at, heading: &str| Deadline {
            id: format!("{what} {number}"),
            at,
            title: format!("{heading}: {title} {version}"),
            description: summary
                .clone()
                .unwrap_or_else(|| format!("Proposal {number} of {owner}.")),
            link: links::proposal(*number),
        };
        if summary.is_some() && proposal.answer.is_none() {
            deadlines.push(deadline("notice", proposal.notice_ends_at, "Answer due"));
        } else if summary.is_some() || owner == team {
            deadlines.push(deadline("notice", proposal.notice_ends_at, "Notice ends"));
        }
        if let Some(at) = proposal.release_at.filter(|_| !proposal.release_missed) {
            deadlines.push(deadline("release", at, "Planned release"));
        }
    }
    Ok(deadlines)
}

/// A sunset matters to the owner and to those who are still on that version.
async fn of_versions(store: &mut Store, team: &str) -> Result<Vec<Deadline>> {
    let versions: Vec<DeprecatedVersion> = sql!(
        "SELECT v.contract, v.version, v.line, v.sunset_at, c.title
         FROM contracts AS c JOIN versions AS v ON v.contract = c.id
         WHERE c.id IN (SELECT id FROM contracts WHERE owner = $1
                 UNION SELECT contract FROM subscriptions WHERE team = $1)
             AND v.state = 'deprecated' AND v.sunset_at IS NOT NULL
             AND (c.owner = $1 OR EXISTS (
                 SELECT 1 FROM subscriptions AS s JOIN versions AS used
                     ON used.contract = s.contract AND used.version = s.version
                 WHERE s.contract = c.id AND s.team = $1 AND used.line = v.line))",
        team
    )
    .all(store)
    .await?;
    let deadline = |old: DeprecatedVersion| Deadline {
        id: format!("sunset {} {}", old.line, old.contract),
        at: old.sunset_at,
        title: format!("Support ends: {} {}", old.title, old.version),
        description: "The migration window of this version ends.".to_owned(),
        link: links::contract(&old.contract),
    };
    Ok(versions.into_iter().map(deadline).collect())
}

/// A team's calendar of deadlines.
#[derive(Clone, Copy)]
pub struct CalendarArea<'a> {
    pub(crate) db: &'a Db,
}

impl CalendarArea<'_> {
    /// The path of the team's feed, unless it has none.
    pub async fn link(self, actor: &Actor, team: &str) -> Result<Option<String>> {
        actor.require(Action::ManageTeam(team))?;
        let mut store = self.db.read().await?;
        accounts::team(&mut store, team).await?;
        let secret: Option<String> = sql!("SELECT secret FROM calendars WHERE team = $1", team)
            .optional(&mut store)
            .await?;
        Ok(secret.as_deref().map(links::calendar))
    }

    /// Gives the team's feed a new path. The old one, if any, stops working.
    pub async fn reset(self, actor: &Actor, team: &str) -> Result<String> {
        actor.require(Action::ManageTeam(team))?;
        let secret = secrets::random()?;
        let mut tx = self.db.write(actor).await?;
        accounts::team(&mut tx, team).await?;
        sql!(
            "INSERT INTO calendars (team, secret) VALUES ($1, $2)
             ON CONFLICT (team) DO UPDATE SET secret = excluded.secret",
            team,
            secret
        )
        .run(&mut tx)
        .await?;
        let summary = format!("gave the calendar of {team} a new address");
        let entry = Entry::new(EventKind::CalendarReset, summary).team(team);
        entry.record(&mut tx).await?;
        tx.commit().await?;
        Ok(links::calendar(&secret))
    }

    pub async fn remove(self, actor: &Actor, team: &str) -> Result<()> {
        actor.require(Action::ManageTeam(team))?;
        let mut tx = self.db.write(actor).await?;
        accounts::team(&mut tx, team).await?;
        let removal = sql!("DELETE FROM calendars WHERE team = $1", team);
        if removal.run(&mut tx).await? > 0 {
            let summary = format!("turned off the calendar of {team}");
            let entry = Entry::new(EventKind::CalendarRemoved, summary).team(team);
            entry.record(&mut tx).await?;
        }
        tx.commit().await
    }

    /// For whoever knows the secret.
    pub async fn feed(self, secret: &str) -> Result<Calendar> {
        let mut store = self.db.read().await?;
        let (team, team_name, installation): (String, String, String) = sql!(
            "SELECT teams.slug, teams.name, settings.value
             FROM calendars JOIN teams ON teams.slug = calendars.team
                 JOIN settings ON settings.name = 'installation'
             WHERE calendars.secret = $1",
            secret
        )
        .optional(&mut store)
        .await?
        .ok_or_else(|| {
            let message = "There is no calendar at this address. The team may have reset it.";
            Error::NotFound(message.to_owned())
        })?;
        let mut deadlines = of_proposals(&mut store, &team).await?;
        deadlines.extend(of_versions(&mut store, &team).await?);
        for deadline in &mut deadlines {
            deadline.id =
                secrets::hash_parts([&installation, &team, &deadline.id].map(String::as_str));
        }
        deadlines.sort_by(|a, b| (a.at, &a.id).cmp(&(b.at, &b.id)));
        deadlines.dedup_by(|a, b| a.id == b.id);
        Ok(Calendar {
            team_name,
            deadlines,
        })
    }
}

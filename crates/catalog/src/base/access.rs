//! Who may do what. Everything is denied unless [`Actor::may`] allows it.

use api::Membership;

use crate::base::error::{Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Actor {
    pub identity: Identity,
    /// How the audit log names the actor.
    pub name: String,
    /// The first is the team that the actor acts for where a request names none.
    pub teams: Vec<Membership>,
    pub admin: bool,
    pub read_only: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    /// Not signed in.
    Stranger,
    /// Not signed in, on a server whose catalog is public.
    Guest,
    Person(i64),
    Token(i64),
    /// Whoever runs the server: the admin token, and the clock.
    Operator,
    /// A tool whose signed message is being taken in. It reports on any contract, as a platform team does.
    Webhook,
}

#[derive(Debug, Clone, Copy)]
pub enum Action<'a> {
    Browse,
    /// The inbox, people, reviews and the audit log, which a public catalog does not show.
    ReadInternal,
    Administer,
    /// A team's members, tokens and channels.
    ManageTeam(&'a str),
    /// Publishing, proposing and reporting runs for a team.
    Publish(&'a str),
    /// Asking whether a publish for a team would succeed.
    Gate(&'a str),
    /// Releasing or withdrawing a proposal of a team.
    CloseProposal(&'a str),
    /// What only the team itself may do, not a platform team and not an admin.
    SpeakFor(&'a str),
    Subscribe(&'a str),
    /// Starting a subscription for a team, and changing one that a platform team has started.
    SubscribeFor(&'a str),
    /// Defining, changing or deleting a term of a team in the glossary.
    DefineTerm(&'a str),
    Comment,
    ReviewPii {
        owner: &'a str,
        /// Governance is a party to it, or no team is governance.
        falls_to_admins: bool,
    },
}

impl Actor {
    fn nobody(identity: Identity, name: &str) -> Self {
        Self {
            identity,
            name: name.to_owned(),
            teams: Vec::new(),
            admin: identity == Identity::Operator,
            read_only: false,
        }
    }

    pub fn stranger() -> Self {
        Self::nobody(Identity::Stranger, "a visitor")
    }

    pub fn guest() -> Self {
        Self::nobody(Identity::Guest, "a visitor")
    }

    /// The bearer of the admin token.
    pub fn operator() -> Self {
        Self::nobody(Identity::Operator, "the admin token")
    }

    /// The server itself, when a time has come.
    pub(crate) fn system() -> Self {
        Self::nobody(Identity::Operator, "Countersign")
    }

    pub(crate) fn monte_carlo() -> Self {
        Self::nobody(Identity::Webhook, "Monte Carlo")
    }

    pub fn is_signed_in(&self) -> bool {
        !matches!(self.identity, Identity::Stranger | Identity::Guest)
    }

    /// The team that the actor acts for where a request names none.
    pub fn team(&self) -> Option<&str> {
        self.teams.first().map(|team| team.slug.as_str())
    }

    pub fn is_member(&self, team: &str) -> bool {
        self.teams.iter().any(|own| own.slug == team)
    }

    /// Whether it is an admin or of a platform team.
    pub(crate) fn speaks_for_all(&self) -> bool {
        self.admin || self.teams.iter().any(|own| own.platform)
    }

    /// Makes one of the actor's teams the default. Any other name changes nothing.
    pub fn prefer_team(&mut self, team: &str) {
        self.teams.sort_by_key(|own| own.slug != team);
    }

    pub fn may(&self, action: Action<'_>) -> bool {
        let writes = !self.read_only;
        let platform =
            self.identity == Identity::Webhook || self.teams.iter().any(|team| team.platform);
        match action {
            Action::Browse => self.identity != Identity::Stranger,
            Action::ReadInternal => self.is_signed_in(),
            Action::Administer => writes && self.admin,
            Action::ManageTeam(team) | Action::Subscribe(team) => {
                writes && (self.admin || self.is_member(team))
            }
            Action::SubscribeFor(team) => (writes && platform) || self.may(Action::Subscribe(team)),
            Action::Gate(owner) => platform || self.is_member(owner),
            Action::Publish(owner) => writes && self.may(Action::Gate(owner)),
            Action::CloseProposal(owner) => writes && (self.admin || self.may(Action::Gate(owner))),
            Action::DefineTerm(owner) => self.may(Action::CloseProposal(owner)),
            Action::SpeakFor(team) => writes && self.is_member(team),
            Action::Comment => writes && (self.admin || !self.teams.is_empty()),
            Action::ReviewPii {
                owner,
                falls_to_admins,
            } => {
                let reviewer = self.teams.iter().any(|team| team.governance)
                    || (self.admin && falls_to_admins);
                writes && reviewer && !self.is_member(owner)
            }
        }
    }

    pub fn require(&self, action: Action<'_>) -> Result<()> {
        if self.may(action) {
            Ok(())
        } else {
            Err(self.refusal(match action {
                Action::Browse | Action::ReadInternal => "Sign in to see this.".to_owned(),
                Action::Administer => "Only an admin can do this.".to_owned(),
                Action::ManageTeam(team) | Action::Subscribe(team) => {
                    format!("Only {team} or an admin can do this.")
                }
                Action::SubscribeFor(team) => {
                    format!("Only {team} or an admin can do this, or a platform team on its behalf.")
                }
                Action::Publish(owner) | Action::Gate(owner) => {
                    format!("Only {owner}, or a platform team on its behalf, can do this.")
                }
                Action::CloseProposal(owner) => {
                    format!("Only the owner, {owner}, or an admin can do this.")
                }
                Action::DefineTerm(owner) => {
                    format!(
                        "Only {owner}, a platform team or an admin can write terms for {owner}."
                    )
                }
                Action::SpeakFor(team) => {
                    format!("Only members and tokens of {team} can do this.")
                }
                Action::Comment => "Join a team to comment.".to_owned(),
                Action::ReviewPii {
                    owner,
                    falls_to_admins: true,
                } => format!(
                    "Personal data is reviewed from outside {owner}: by an admin, in place of governance."
                ),
                Action::ReviewPii { owner, .. } => {
                    format!("Personal data is reviewed by governance, from outside {owner}.")
                }
            }))
        }
    }

    /// The team that a request names, else the actor's own.
    pub(crate) fn acting_team(&self, named: Option<&str>) -> Result<String> {
        let team = named.filter(|team| !team.is_empty()).or(self.team());
        team.map(str::to_owned).ok_or_else(|| {
            self.refusal("This is done by a team. Join one, or use a team's token.".to_owned())
        })
    }

    pub(crate) fn refusal(&self, message: String) -> Error {
        if !self.is_signed_in() {
            Error::Unauthenticated("Sign in, or send a token.".to_owned())
        } else if self.read_only {
            Error::Forbidden(format!("{message} This token is read-only."))
        } else {
            Error::Forbidden(message)
        }
    }
}

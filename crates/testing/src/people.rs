//! People who can sign in to the company's catalog.

use catalog::Actor;
use catalog::accounts::NewPerson;

use crate::Company;

pub const PASSWORD: &str = "correct horse battery";

impl Company {
    /// Creates a member of a team, or with `admin` an admin outside all teams. Returns the email.
    pub async fn person(&self, team: &str) -> String {
        let is_admin = team == "admin";
        let new = NewPerson {
            email: format!("{team}@example.com"),
            name: format!("{team} member"),
            admin: is_admin,
            teams: Vec::new(),
        };
        let invitation = self
            .catalog
            .accounts()
            .invite(&Actor::operator(), &new)
            .await
            .expect("an invitation");
        self.catalog
            .accounts()
            .accept_invitation(&invitation.secret, PASSWORD)
            .await
            .expect("a password");
        if !is_admin {
            // By the team itself, so that its inbox stays as it was.
            let added = self
                .catalog
                .accounts()
                .add_member(self.team(team), team, &new.email);
            added.await.expect("a member");
        }
        new.email
    }
}

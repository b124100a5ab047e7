//! Signing in with a password.

use std::time::Duration;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

use super::people::{self, Person, SignedIn};
use super::{invitations, sign_on};
use crate::audit::Entry;
use crate::store::Tx;
use crate::{Actor, Catalog, Error, Result, clock};

const SHORTEST: usize = 10;
const LONGEST: usize = 1024;
/// So many attempts in a row fail before an account has to wait.
const FREE_ATTEMPTS: i64 = 5;
const WAIT: Duration = Duration::from_secs(60);

/// Each hash takes 19 MiB and a whole core, so a burst of sign-ins queues here.
static HASHERS: Semaphore = Semaphore::const_new(2);

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let turn = HASHERS.acquire().await.map_err(Error::internal)?;
    let outcome = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    });
    Ok(outcome.await?)
}

fn check_length(password: &str) -> Result<()> {
    if !(SHORTEST..=LONGEST).contains(&password.chars().count()) {
        let message = format!("A password has {SHORTEST} to {LONGEST} characters.");
        return Err(Error::invalid("password", message));
    }
    Ok(())
}

pub(super) async fn hash(password: &str) -> Result<String> {
    check_length(password)?;
    let password = password.to_owned();
    off_thread(move || Argon2::default().hash_password(password.as_bytes()))
        .await?
        .map(|hash| hash.to_string())
        .map_err(Error::internal)
}

async fn verify(password: &str, stored: Option<String>) -> Result<bool> {
    let password = password.to_owned();
    off_thread(move || match stored.as_deref().map(PasswordHash::new) {
        Some(Ok(hash)) => Argon2::default()
            .verify_password(password.as_bytes(), &hash)
            .is_ok(),
        // As slow as a real check, so that the time does not tell who has an account.
        _ => {
            drop(Argon2::default().hash_password(password.as_bytes()));
            false
        }
    })
    .await
}

/// Ends the person's other sessions and unused links.
pub(super) async fn set(tx: &mut Tx, person: &Person, hash: &str) -> Result<SignedIn> {
    sign_on::require_password_allowed(tx, person).await?;
    sql!(
        "UPDATE people SET password_hash = $2, session_generation = session_generation + 1
         WHERE id = $1",
        person.id,
        hash
    )
    .run(tx)
    .await?;
    invitations::revoke(tx, person).await?;
    let session = people::start_session(tx, person.id).await?;
    Entry::new("person.password_set", "chose a password")
        .record(tx)
        .await?;
    Ok(session)
}

fn wrong_password() -> Error {
    Error::invalid("password", "The email or the password is wrong.")
}

/// The check is slow and holds no lock, so the password may have changed or the account ended.
async fn still(tx: &mut Tx, checked: &Person) -> Result<Person> {
    let person = people::by_id(tx, checked.id).await?;
    match person.session_generation == checked.session_generation {
        true => Ok(person),
        false => Err(wrong_password()),
    }
}

impl Catalog {
    pub async fn sign_in(&self, email: &str, password: &str) -> Result<SignedIn> {
        let person = people::by_email(&mut self.read().await?, email).await?;
        let stored = match &person {
            Some(person) => self.count_attempt(person.id).await?,
            None => None,
        };
        let (true, Some(person)) = (verify(password, stored).await?, person) else {
            return Err(wrong_password());
        };
        let mut tx = self.write(&Actor::stranger()).await?;
        let person = still(&mut tx, &person).await?;
        sign_on::require_password_allowed(&mut tx, &person).await?;
        let session = people::start_session(&mut tx, person.id).await?;
        Entry::new("person.signed_in", "signed in")
            .record(&mut tx)
            .await?;
        tx.commit().await?;
        Ok(session)
    }

    /// Returns the one session that goes on.
    pub async fn change_password(
        &self,
        actor: &Actor,
        current: &str,
        new: &str,
    ) -> Result<SignedIn> {
        let person = self.own_account(actor).await?;
        check_length(new)?;
        if !verify(current, self.count_attempt(person.id).await?).await? {
            return Err(Error::invalid(
                "current_password",
                "That is not your current password.",
            ));
        }
        let hash = hash(new).await?;
        let mut tx = self.write(actor).await?;
        let person = still(&mut tx, &person).await?;
        let session = set(&mut tx, &person, &hash).await?;
        tx.commit().await?;
        Ok(session)
    }

    /// Counts the attempt before the slow check, so that parallel guesses cannot outrun the limit.
    async fn count_attempt(&self, person: i64) -> Result<Option<String>> {
        sql!(
            "UPDATE people SET failed_sign_ins = failed_sign_ins + 1,
                 locked_until = CASE WHEN failed_sign_ins + 1 >= $2 THEN $3 END
             WHERE id = $1 AND (locked_until IS NULL OR locked_until <= $4)
             RETURNING password_hash",
            person,
            FREE_ATTEMPTS,
            clock::after(self.now(), WAIT),
            self.now()
        )
        .optional(&mut self.bookkeeping().await?)
        .await?
        .ok_or_else(|| {
            Error::TooManyAttempts("Too many wrong passwords. Try again in a minute.".to_owned())
        })
    }
}

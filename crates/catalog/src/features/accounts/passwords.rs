//! Signing in with a password.

use std::time::Duration;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

use super::people::{self, Person, SignedIn};
use super::{AccountsArea, invitations, sign_on};
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::db::Tx;
use crate::base::{Actor, Error, Result, secrets};

const MIN_LENGTH: usize = 10;
const MAX_LENGTH: usize = 1024;
/// So many attempts in a row fail before an address has to wait.
const FREE_ATTEMPTS: i64 = 5;
const WAIT: Duration = Duration::from_secs(60);
const FORGOTTEN_AFTER: Duration = Duration::from_secs(60 * 60);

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
    if !(MIN_LENGTH..=MAX_LENGTH).contains(&password.chars().count()) {
        let message = format!("A password has {MIN_LENGTH} to {MAX_LENGTH} characters.");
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
    Entry::new(EventKind::PersonPasswordSet, "chose a password")
        .about(Subject::Person(person.id))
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

impl AccountsArea<'_> {
    pub async fn sign_in(self, email: &str, password: &str) -> Result<SignedIn> {
        let person = people::by_email(&mut self.db.read().await?, email).await?;
        let stored = self.count_attempt(email).await?;
        let (true, Some(person)) = (verify(password, stored).await?, person) else {
            return Err(wrong_password());
        };
        let mut tx = self.db.write(&Actor::stranger()).await?;
        let person = still(&mut tx, &person).await?;
        sign_on::require_password_allowed(&mut tx, &person).await?;
        let session = people::start_session(&mut tx, person.id).await?;
        Entry::new(EventKind::PersonSignedIn, "signed in")
            .record(&mut tx)
            .await?;
        tx.commit().await?;
        Ok(session)
    }

    /// Returns the one session that goes on.
    pub async fn change_password(
        self,
        actor: &Actor,
        current: &str,
        new: &str,
    ) -> Result<SignedIn> {
        let person = self.own_account(actor).await?;
        check_length(new)?;
        if !verify(current, self.count_attempt(&person.email).await?).await? {
            return Err(Error::invalid(
                "current_password",
                "That is not your current password.",
            ));
        }
        let hash = hash(new).await?;
        let mut tx = self.db.write(actor).await?;
        let person = still(&mut tx, &person).await?;
        let session = set(&mut tx, &person, &hash).await?;
        tx.commit().await?;
        Ok(session)
    }

    /// Counts the attempt before the slow check, so that parallel guesses cannot outrun the limit.
    /// An address without an account is counted alike. Returns the hash to check against.
    async fn count_attempt(self, email: &str) -> Result<Option<String>> {
        let mut store = self.db.bookkeeping().await?;
        let now = self.db.now();
        let forgotten = now.saturating_sub(FORGOTTEN_AFTER).unwrap_or(now);
        sql!(
            "DELETE FROM sign_in_attempts WHERE last_at <= $1",
            forgotten
        )
        .run(&mut store)
        .await?;
        let counting = sql!(
            "INSERT INTO sign_in_attempts (address, failures, last_at) VALUES ($1, 1, $2)
             ON CONFLICT (address) DO UPDATE
             SET failures = sign_in_attempts.failures + 1, last_at = excluded.last_at
             WHERE sign_in_attempts.failures < $3 OR sign_in_attempts.last_at <= $4",
            address(email),
            now,
            FREE_ATTEMPTS,
            now.saturating_sub(WAIT).unwrap_or(now)
        );
        if counting.run(&mut store).await? == 0 {
            let message = "Too many wrong passwords. Try again in a minute.";
            return Err(Error::TooManyAttempts(message.to_owned()));
        }
        let stored = sql!(
            "SELECT password_hash FROM people WHERE email = $1",
            email.trim().to_lowercase()
        );
        Ok(stored
            .optional::<Option<String>, _>(&mut store)
            .await?
            .flatten())
    }
}

fn address(email: &str) -> String {
    secrets::hash(email.trim().to_lowercase())
}

pub(super) async fn forget_attempts(tx: &mut Tx, email: &str) -> Result<()> {
    let forgetting = sql!(
        "DELETE FROM sign_in_attempts WHERE address = $1",
        address(email)
    );
    forgetting.run(tx).await.map(drop)
}

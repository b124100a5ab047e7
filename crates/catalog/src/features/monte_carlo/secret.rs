//! The secret that Monte Carlo signs with.

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::Sha512;

use super::MonteCarloArea;
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::db::Store;
use crate::base::{Actor, Error, Result, secrets, settings};

const SETTING: &str = "monte_carlo";
const LENGTHS: std::ops::RangeInclusive<usize> = 16..=500;

#[derive(Serialize, Deserialize)]
pub(super) struct Secret {
    value: String,
    set_at: Timestamp,
}

#[derive(Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWebhookSecret {
    /// One that Monte Carlo has already. Without it, the server makes one.
    pub secret: Option<String>,
}

#[derive(Serialize, utoipa::ToSchema)]
#[schema(as = MonteCarloWebhook)]
pub struct Webhook {
    /// When the secret was set. Null while the webhook is off.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub since: Option<Timestamp>,
    /// Only in the answer that makes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

impl Secret {
    pub(super) async fn load(store: &mut Store) -> Result<Option<Self>> {
        settings::get(store, SETTING).await
    }

    /// The signature is HMAC-SHA512 in hexadecimal, and is compared in constant time.
    pub(super) fn has_signed(&self, form: &str, signature: &str) -> bool {
        let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
        let bytes: Option<Vec<u8>> = signature.trim().as_bytes().chunks(2).map(byte).collect();
        let mac = Hmac::<Sha512>::new_from_slice(self.value.as_bytes()).ok();
        (mac.zip(bytes))
            .is_some_and(|(mac, bytes)| mac.chain_update(form).verify_slice(&bytes).is_ok())
    }
}

impl MonteCarloArea<'_> {
    pub async fn webhook(self, actor: &Actor) -> Result<Webhook> {
        actor.require(Action::ReadInternal)?;
        let secret = Secret::load(&mut self.db.read().await?).await?;
        Ok(Webhook {
            since: secret.map(|secret| secret.set_at),
            secret: None,
        })
    }

    /// Switches the webhook on. An earlier secret stops working.
    pub async fn set_secret(self, actor: &Actor, new: &NewWebhookSecret) -> Result<Webhook> {
        actor.require(Action::Administer)?;
        let given = new.secret.as_deref().map(str::trim);
        if given.is_some_and(|own| !LENGTHS.contains(&own.len()) || own.contains(char::is_control))
        {
            let (least, most) = LENGTHS.into_inner();
            let message = format!("The secret must be one line of {least} to {most} characters.");
            return Err(Error::invalid("secret", message));
        }
        let value = given.map_or_else(secrets::random, |own| Ok(own.to_owned()))?;
        let mut tx = self.db.write(actor).await?;
        let set_at = tx.now;
        let secret = Secret { value, set_at };
        settings::set(&mut tx, SETTING, &secret).await?;
        let summary = "set the secret of Monte Carlo's webhook";
        Entry::new(EventKind::MonteCarloChanged, summary)
            .record(&mut tx)
            .await?;
        tx.commit().await?;
        Ok(Webhook {
            since: Some(set_at),
            secret: given.is_none().then_some(secret.value),
        })
    }

    /// The alerts stay as they are.
    pub async fn switch_off(self, actor: &Actor) -> Result<()> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        if Secret::load(&mut tx).await?.is_none() {
            return Err(Error::Conflict(
                "Monte Carlo's webhook is off already.".to_owned(),
            ));
        }
        settings::remove(&mut tx, SETTING).await?;
        let summary = "switched Monte Carlo's webhook off";
        Entry::new(EventKind::MonteCarloChanged, summary)
            .record(&mut tx)
            .await?;
        tx.commit().await
    }
}

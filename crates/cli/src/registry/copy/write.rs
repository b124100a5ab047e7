//! Carries out a plan. Each step can be repeated, so a copy that stops is simply run again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use formats::registry::Compatibility;
use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Plan, progress};
use crate::failure::Failure;
use crate::registry::{Refusal, Registry, encoded};
use crate::report::problems::tell_note;

pub struct Writer<'a> {
    target: &'a Registry,
    plan: &'a Plan<'a>,
    /// `?team=SLUG&`, or only the `?`.
    query: String,
    is_interrupted: Arc<AtomicBool>,
}

impl<'a> Writer<'a> {
    pub fn new(target: &'a Registry, plan: &'a Plan<'a>, team: Option<&str>) -> Self {
        let is_interrupted = Arc::new(AtomicBool::new(false));
        let flag = is_interrupted.clone();
        target.http.runtime.spawn(async move {
            interruption().await;
            flag.store(true, Ordering::Relaxed);
        });
        let team = team.map(|team| format!("team={}&", encoded(team)));
        Self {
            target,
            plan,
            query: format!("?{}", team.unwrap_or_default()),
            is_interrupted,
        }
    }

    pub fn write(&self) -> Result<(), Failure> {
        let mut opened = Vec::new();
        let written = self.write_versions(&mut opened);
        let mut closed = Ok(());
        for name in opened {
            if let Err(failure) = self.close(name) {
                tell_note(&format!(
                    "could not put back the {} of `{name}`; set it on the subject's page",
                    self.opening().0
                ));
                closed = closed.and(Err(failure));
            }
        }
        written.and(closed)?;
        self.write_levels()?;
        for (name, presets) in self.plan.presets() {
            let reply = self.set("config", name, Some(json!(presets)))?;
            reply
                .map_err(|refusal| refused(&format!("the default rules of `{name}`"), &refusal))?;
        }
        Ok(())
    }

    /// Every subject is opened first, so that one of another team stops the copy before a schema is written.
    fn write_versions(&self, opened: &mut Vec<&'a str>) -> Result<(), Failure> {
        let (
            subjects,
            Plan {
                additions,
                deletions,
                ..
            },
        ) = (self.plan.written_subjects(), self.plan);
        let bar = progress(
            "Copying",
            subjects.len() + additions.len() + deletions.len(),
        );
        let step = || {
            bar.inc(1);
            match self.is_interrupted.load(Ordering::Relaxed) {
                true => {
                    Err(Failure::new("the copy was interrupted").hint("run it again to finish it"))
                }
                false => Ok(()),
            }
        };
        for name in subjects {
            step()?;
            let (setting, key, value) = self.opening();
            // A call that got no answer may have been carried out.
            opened.push(name);
            if let Err(refusal) = self.set(setting, name, Some(json!({key: value})))? {
                opened.pop();
                return Err(refused(&format!("`{name}`"), &refusal));
            }
        }
        for (name, number, version) in additions {
            step()?;
            let stored = &version.stored;
            let mut body = json!(stored.annotations);
            body["schema"] = json!(stored.schema);
            body["schemaType"] = json!(stored.schema_type.as_deref().unwrap_or("AVRO"));
            body["references"] = json!(stored.references());
            if let Some(id) = stored.id {
                (body["id"], body["version"]) = (json!(id), json!(number));
            }
            let reply = self.send(
                Method::POST,
                &format!("/subjects/{}/versions{}", encoded(name), self.query),
                Some(body),
            )?;
            reply.map_err(|refusal| refused(&format!("version {number} of `{name}`"), &refusal))?;
        }
        for (name, number, _) in deletions {
            step()?;
            let path = format!(
                "/subjects/{}/versions/{number}{}",
                encoded(name),
                self.query
            );
            match self.send(Method::DELETE, &path, None)? {
                Err(Refusal { status: 409 | 422, message }) => bar.suspend(|| {
                    tell_note(&format!("version {number} of `{name}` is deleted in the source, but stays here: {message}"));
                }),
                reply => reply.map_err(|refusal| refused(&format!("the deletion of version {number} of `{name}`"), &refusal))?,
            }
        }
        Ok(())
    }

    /// The setting that lets a subject take its history whatever its level: the route, the key and the value.
    fn opening(&self) -> (&'static str, &'static str, &'static str) {
        match self.plan.source.versions().next() {
            Some((.., version)) if version.stored.id.is_none() => {
                ("config", "compatibility", "NONE")
            }
            _ => ("mode", "mode", "IMPORT"),
        }
    }

    fn close(&self, name: &str) -> Result<(), Failure> {
        let (before, (setting, key, _)) = (&self.plan.before[name], self.opening());
        let old = match setting {
            "mode" => before.own_mode.as_deref(),
            _ => before.subject.level.map(Compatibility::as_str),
        };
        match self.set(setting, name, old.map(|old| json!({key: old})))? {
            Ok(()) | Err(Refusal { status: 404, .. }) => Ok(()),
            Err(refusal) => Err(refused(&format!("the {setting} of `{name}`"), &refusal)),
        }
    }

    /// The source's default becomes Countersign's only where that changes nothing else, and the token
    /// may do it. Otherwise each subject gets it as its own.
    fn write_levels(&self) -> Result<(), Failure> {
        let (plan, mut default) = (self.plan, self.plan.default);
        let body = |level: Compatibility| Some(json!({"compatibility": level.as_str()}));
        if let Some(level) = plan
            .source
            .default
            .filter(|level| Some(*level) != default && !plan.has_others)
            && self.send(Method::PUT, "/config", body(level))?.is_ok()
        {
            tell_note(&format!(
                "the registry's default compatibility is now {}, as in the source",
                level.as_str()
            ));
            default = Some(level);
        }
        for (name, level) in plan.levels(default) {
            let reply = self.set("config", name, body(level))?;
            reply
                .map_err(|refusal| refused(&format!("the compatibility of `{name}`"), &refusal))?;
        }
        Ok(())
    }

    /// No value makes the subject follow the registry.
    fn set(
        &self,
        setting: &str,
        name: &str,
        value: Option<Value>,
    ) -> Result<Result<(), Refusal>, Failure> {
        let method = if value.is_some() {
            Method::PUT
        } else {
            Method::DELETE
        };
        self.send(
            method,
            &format!("/{setting}/{}{}force=true", encoded(name), self.query),
            value,
        )
    }

    fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<Result<(), Refusal>, Failure> {
        Ok(self
            .target
            .call::<IgnoredAny>(method, path, body.as_ref())?
            .map(drop))
    }
}

fn refused(what: &str, refusal: &Refusal) -> Failure {
    Failure::new(format!("Countersign refused {what}: {}", refusal.message))
        .hint("what was copied stays; put this right, or pass --exclude, and run the command again")
}

/// Ctrl-C, or a CI system that cancels the job.
async fn interruption() {
    #[cfg(unix)]
    if let Ok(mut end) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! {
            _ = end.recv() => return,
            Ok(()) = tokio::signal::ctrl_c() => return,
        }
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
}

//! Which of a contract's servers a reported place is.

use super::servers::server_named;
use super::{Part, Place, Question, says_production};
use crate::{Contract, Server};

#[derive(Debug, Clone, PartialEq)]
pub enum Whereabouts<'a> {
    Server(&'a Server),
    /// A server that the contract does not list, and that is judged by this name.
    Named(String),
    /// Production, on no server in particular.
    Unstated,
    /// The copy that one of the object's `aliases` names.
    Alias(String),
    /// It contradicts every production server.
    Elsewhere(Part),
    /// It fits each of these servers.
    Several(Vec<&'a str>),
}

impl Whereabouts<'_> {
    pub fn is_production(&self) -> bool {
        match self {
            Self::Server(server) => server.is_production(),
            Self::Named(name) => says_production(name),
            Self::Unstated | Self::Alias(_) => true,
            Self::Elsewhere(_) | Self::Several(_) => false,
        }
    }
}

/// The places in which a contract has one object.
pub(super) struct Sites<'a> {
    pub(super) contract: &'a Contract,
    pub(super) servers: Vec<(&'a Server, Place)>,
    /// What the object's name says, which is all that is known without a production server.
    pub(super) own: Place,
    pub(super) alias: Option<String>,
}

/// The parts that both sides state, if they all agree. Otherwise the first that does not.
type Fit = Result<Vec<Part>, Part>;

fn fit(stated: &Place, reported: &Place, question: &Question) -> Fit {
    let parts = stated.compare(reported).into_iter();
    // A named server may be reached through a tunnel, a pooler or a replica.
    let parts = parts.filter(|(part, _)| question.server.is_none() || *part > Part::Host);
    let mut shared = Vec::new();
    for (part, agrees) in parts {
        match agrees {
            Some(false) => return Err(part),
            Some(true) if part != Part::Platform => shared.push(part),
            _ => {}
        }
    }
    Ok(shared)
}

/// A `custom` server agrees with any platform, but a file on someone's machine is not it by that alone.
fn is_a_mere_copy(server: &Server, reported: &Place, question: &Question) -> bool {
    let platform = reported.platform.as_deref();
    matches!(server.kind.as_str(), "custom" | "api")
        && matches!(platform, Some("file" | "duckdb" | "sqlite"))
        && question.server.or(question.target).is_none()
}

impl<'a> Sites<'a> {
    fn has_production(&self) -> bool {
        self.servers
            .iter()
            .any(|(server, _)| server.is_production())
    }

    pub(super) fn places(&self) -> impl Iterator<Item = &Place> {
        let own = (!self.has_production()).then_some(&self.own);
        self.servers.iter().map(|(_, place)| place).chain(own)
    }

    /// Also tells whether some part of the place confirms it.
    pub(super) fn locate(&self, place: &Place, question: &Question) -> (Whereabouts<'a>, bool) {
        let fits = self.servers.iter();
        let fits = Vec::from_iter(fits.map(|(server, own)| match fit(own, place, question) {
            Ok(shared) if shared.is_empty() && is_a_mere_copy(server, place, question) => {
                (*server, Err(Part::Platform))
            }
            fit => (*server, fit),
        }));
        let own = fit(&self.own, place, question);
        let located = match question.server {
            Some(name) => self.on_named(name, &fits, own),
            None => self.by_place(place, question.target, &fits, own),
        };
        match located {
            Ok((whereabouts, shared)) => (whereabouts, !shared.is_empty()),
            Err(part) => (Whereabouts::Elsewhere(part), false),
        }
    }

    fn on_named(&self, name: &str, fits: &[(&'a Server, Fit)], own: Fit) -> Located<'a> {
        let listed = server_named(self.contract, name);
        let whereabouts =
            listed.map_or_else(|| Whereabouts::Named(name.into()), Whereabouts::Server);
        if let Some((_, fit)) =
            (fits.iter()).find(|(s, _)| listed.is_some_and(|l| std::ptr::eq(l, *s)))
        {
            return Ok((whereabouts, fit.clone()?));
        }
        let confirmed = fits.iter().find_map(|(_, fit)| fit.clone().ok());
        if !whereabouts.is_production() {
            return Ok((whereabouts, confirmed.unwrap_or_default()));
        }
        let production = Vec::from_iter(fits.iter().filter(|(server, _)| server.is_production()));
        let shared = match production.iter().find_map(|(_, fit)| fit.clone().ok()) {
            Some(shared) => shared,
            None => nearest_miss(fits).map_or(own, Err)?,
        };
        Ok((
            self.alias.clone().map_or(whereabouts, Whereabouts::Alias),
            shared,
        ))
    }

    fn by_place(
        &self,
        place: &Place,
        target: Option<&str>,
        fits: &[(&'a Server, Fit)],
        own: Fit,
    ) -> Located<'a> {
        let fitting = fits
            .iter()
            .filter_map(|(server, fit)| Some((*server, fit.clone().ok()?)));
        let mut fitting = Vec::from_iter(fitting);
        let is_target = |server: &Server| {
            let names = [server.name.as_str(), server.stage()];
            target.is_some_and(|target| names.iter().any(|name| name.eq_ignore_ascii_case(target)))
        };
        let is_listed_target = fitting.iter().any(|(server, _)| is_target(server));
        // Results that say nothing of their place are about production, as a run without a server is.
        let means_production = place.is_empty() || target.is_some_and(is_production_by_name);
        let has_production = self.has_production();
        fitting.retain(|(server, shared)| match () {
            () if is_listed_target => is_target(server),
            () if means_production => server.is_production(),
            () => has_production || !shared.is_empty(),
        });
        let has_none_in_production = fitting.iter().all(|(server, _)| !server.is_production());
        let (whereabouts, shared) = match fitting.as_slice() {
            [] => {
                let unstated = self
                    .alias
                    .clone()
                    .map_or(Whereabouts::Unstated, Whereabouts::Alias);
                (unstated, nearest_miss(fits).map_or(own, Err)?)
            }
            [(first, shared), ..] if has_none_in_production => {
                return Ok((Whereabouts::Server(first), shared.clone()));
            }
            [(only, shared)] => (Whereabouts::Server(only), shared.clone()),
            several => (
                Whereabouts::Several(several.iter().map(|(s, _)| s.name.as_str()).collect()),
                several
                    .iter()
                    .flat_map(|(_, shared)| shared.clone())
                    .collect(),
            ),
        };
        // Environments often share their schemas, so only a host or a database overrules a target.
        let is_pinned =
            whereabouts.is_production() && shared.iter().any(|part| *part < Part::Schema);
        Ok(match target {
            Some(target) if !is_listed_target && !is_pinned && !says_production(target) => {
                (Whereabouts::Named(target.to_owned()), shared)
            }
            _ => (whereabouts, shared),
        })
    }
}

type Located<'a> = Result<(Whereabouts<'a>, Vec<Part>), Part>;

/// Of the production servers, where the one that agrees longest differs.
fn nearest_miss(fits: &[(&Server, Fit)]) -> Option<Part> {
    let production = fits.iter().filter(|(server, _)| server.is_production());
    production.filter_map(|(_, fit)| fit.clone().err()).max()
}

fn is_production_by_name(target: &str) -> bool {
    ["prod", "production", "prd"].contains(&target.to_lowercase().as_str())
}

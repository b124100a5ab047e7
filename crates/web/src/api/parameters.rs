//! Refuses a parameter that a `GET` route does not take: a misspelt filter would give the whole list.
//!
//! A handler reads its parameters in several parts, so only the OpenAPI document knows them all.

use std::sync::LazyLock;

use utoipa::openapi::RefOr;
use utoipa::openapi::path::ParameterIn;

use super::input::shorten;
use super::{Problem, Result};

struct Route {
    template: String,
    parameters: Vec<String>,
}

/// `/a/b` comes before `/a/{id}`, as in the router.
static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
    let paths = super::openapi().paths.paths.into_iter();
    let mut routes = Vec::from_iter(paths.filter_map(|(template, item)| {
        let described = item.get?.parameters.into_iter().flatten();
        let names = described.filter_map(|parameter| match parameter {
            RefOr::T(own) if own.parameter_in == ParameterIn::Query => Some(own.name),
            _ => None,
        });
        Some(Route {
            template,
            parameters: names.collect(),
        })
    }));
    routes.sort_by_cached_key(|route| {
        Vec::from_iter(route.template.split('/').map(|part| part.starts_with('{')))
    });
    routes
});

impl Route {
    fn fits(&self, path: &str) -> bool {
        let mut parts = path.split('/');
        let fits = |own: &str| {
            parts
                .next()
                .is_some_and(|part| own == part || own.starts_with('{'))
        };
        self.template.split('/').all(fits) && parts.next().is_none()
    }
}

pub(super) fn require_known(path: &str, query: &[u8]) -> Result<()> {
    if query.is_empty() {
        return Ok(());
    }
    let Some(Route { parameters, .. }) = ROUTES.iter().find(|route| route.fits(path)) else {
        return Ok(());
    };
    let mut names = url::form_urlencoded::parse(query).map(|(name, _)| name);
    let Some(unknown) = names.find(|name| !parameters.iter().any(|own| own == name)) else {
        return Ok(());
    };
    let unknown = shorten(&unknown);
    let problem = Problem::invalid(format!("This route takes no parameter `{unknown}`."));
    let hint = format!("It takes `{}`.", parameters.join("`, `"));
    Err(problem.field(unknown).hint(hint))
}

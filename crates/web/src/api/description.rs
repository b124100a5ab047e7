//! What the OpenAPI document says about the whole API, and about every route alike.

use api::ProblemDocument;
use utoipa::openapi::path::{Operation, ParameterIn};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, RefOr, Response};

use super::problem::MEDIA_TYPE;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Countersign",
        description = "Publish data contracts, subscribe to them, and answer breaking changes.\n\n\
            Send a team's token as `Authorization: Bearer TOKEN`; it acts for that team. \
            Errors are RFC 9457 problem documents. Lists take `limit` and `cursor`, and answer \
            with `items` and `next`. Times are RFC 3339 in UTC. In a path, an id or a name is \
            percent-encoded.",
    ),
    security(("token" = [])),
    components(schemas(ProblemDocument)),
    tags(
        (name = "Contracts", description = "Find and read contracts, and hand them over."),
        (name = "Glossary", description = "Terms and metrics, and the fields that link to them."),
        (name = "Data products", description = "Contracts that are offered together, and domains."),
        (name = "Publishing", description = "Publish a document, or ask whether it may ship."),
        (name = "Subscriptions", description = "Say which fields your team reads."),
        (name = "Proposals", description = "A breaking change, from notice to release."),
        (name = "Change sets", description = "The proposals of one team and one git branch, taken together."),
        (name = "Change requests", description = "A consumer asks the producer for a change."),
        (name = "Inbox", description = "What your team was told, and what waits for its answer."),
        (name = "Destinations", description = "DataHub, OpenMetadata and Atlan, which show the contracts on their tables."),
        (name = "Notifications", description = "Mail, chat, webhooks and the calendar of a team."),
        (name = "Health", description = "Results of checks, and the incidents that follow."),
        (name = "Personal data", description = "Governance reviews the fields that hold it."),
        (name = "Teams", description = "Teams, their members and their tokens."),
        (name = "People", description = "Accounts and invitations."),
        (name = "Audit", description = "The log of every write."),
        (name = "About", description = "The caller, and this API."),
    ),
)]
struct Frame;

pub(super) fn complete(routes: OpenApi) -> OpenApi {
    let mut document = <Frame as utoipa::OpenApi>::openapi().merge_from(routes);
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("token", bearer);
    for item in document.paths.paths.values_mut() {
        let writes = [
            &mut item.post,
            &mut item.put,
            &mut item.patch,
            &mut item.delete,
        ];
        for operation in writes.into_iter().flatten() {
            add_refusals(operation, true);
        }
        if let Some(operation) = item.get.as_mut().filter(|get| get.security.is_none()) {
            add_refusals(operation, false);
        }
    }
    document
}

/// A route itself lists only the refusals about which it has more to say.
fn add_refusals(operation: &mut Operation, writes: bool) {
    let parameters = operation.parameters.as_deref().unwrap_or_default();
    let names_something = parameters
        .iter()
        .any(|p| matches!(p, RefOr::T(p) if p.parameter_in == ParameterIn::Path));
    let has_body = operation.request_body.is_some();
    let takes_input = has_body || !parameters.is_empty();
    let usual = [
        (true, "401", "No valid token."),
        (writes, "403", "This token may not do that."),
        (
            names_something,
            "404",
            "What the path names does not exist.",
        ),
        (has_body, "413", "The body is too large."),
        (
            takes_input,
            "422",
            "Bad input. `detail` names the place and the cause.",
        ),
    ];
    let responses = &mut operation.responses.responses;
    for (_, status, description) in usual.into_iter().filter(|(applies, ..)| *applies) {
        responses
            .entry(status.to_owned())
            .or_insert_with(|| Response::new(description).into());
    }
    for (status, response) in responses {
        if let (true, RefOr::T(response)) = (status.starts_with('4'), response) {
            let problem = Content::new(Some(Ref::from_schema_name("Problem")));
            response
                .content
                .insert(MEDIA_TYPE.to_owned(), problem.into());
        }
    }
}

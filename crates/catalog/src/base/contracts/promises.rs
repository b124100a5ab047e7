//! What must stay as it is when a value leaves a document without anybody being asked.

use contract::{Change, Contract, Level, RuleId};

use super::changes_between;

/// What other rows know a contract and its parts by.
pub(crate) fn names(model: &Contract) -> Vec<String> {
    let own = [
        Some(&model.id),
        model.version.as_ref(),
        model.data_product.as_ref(),
    ];
    let objects = model.objects.iter().map(|object| &object.name);
    let servers = model.servers.iter().map(|server| &server.name);
    let names = own
        .into_iter()
        .flatten()
        .chain(objects)
        .chain(servers)
        .chain(&model.upstream);
    let fields = model.fields().into_iter().map(|at| at.path);
    names.cloned().chain(fields).collect()
}

/// What would change for the contract's readers, or for governance.
pub(crate) fn changed_promise(old: &Contract, new: &Contract) -> Option<String> {
    if (&old.policy, &old.status) != (&new.policy, &new.status) {
        return Some("its status or its terms of change".to_owned());
    }
    // A secret's usual place is within a server's address. A whole host or database is none.
    let whole = |model: &Contract| {
        let settings = model.servers.iter().flat_map(|server| &server.location);
        settings
            .filter(|(_, value)| value.as_str() == Some("REDACTED"))
            .count()
    };
    if whole(new) > whole(old) {
        return Some("where the data is".to_owned());
    }
    let matters = |change: &&Change| {
        (change.level == Level::Breaking && change.rule != RuleId::ServerMoved)
            || change.rule.is_about_privacy()
    };
    let changes = changes_between(old, new, &[]);
    let change = changes.iter().find(matters)?;
    Some(format!("`{}`", change.rule))
}

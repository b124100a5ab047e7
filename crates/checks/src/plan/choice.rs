//! Which of a contract's objects to check.

use contract::Contract;
use sources::Error;

use super::{TablePlan, plan};

/// The places of the objects with these names, or of all if there are none.
pub fn choose(plans: &[TablePlan], names: &[String]) -> Result<Vec<usize>, Error> {
    if plans.is_empty() {
        return Err(Error::unclear(
            "the contract describes no data, so there is nothing to check",
            "give it a `schema`",
        ));
    }
    let is = |index: &usize, name: &String| plans[*index].aliases().contains(&name.as_str());
    let all = 0..plans.len();
    if let Some(unknown) = names
        .iter()
        .find(|name| !all.clone().any(|index| is(&index, name)))
    {
        let message = format!("the contract has no object `{unknown}`");
        let objects = plans.iter().map(|plan| plan.object);
        return Err(Error::which_object(message, objects));
    }
    Ok(all
        .filter(|index| names.is_empty() || names.iter().any(|name| is(index, name)))
        .collect())
}

/// The contract's own names of the objects that [`Options::objects`](crate::Options) chooses.
pub fn chosen_objects(contract: &Contract, names: &[String]) -> Result<Vec<String>, Error> {
    let chosen = choose(&plan(contract), names)?.into_iter();
    Ok(chosen
        .map(|index| contract.objects[index].name.clone())
        .collect())
}

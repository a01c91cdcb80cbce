//! Making a library follow the renames that a pass made in each member on its own.

use bitsmith_bitcode::Name;
use bitsmith_bitcode::symbols::{Binding, Definition};
use foldhash::{HashMap, HashSet};

use super::{Inventory, Plan, SymbolEdit, SymbolRules};
use crate::{Change, Error, PassReport, Result};

/// Points references at definitions that have been renamed already.
pub struct FollowRenames {
    /// Each old and new name.
    renames: Vec<(Name, Name)>,
}

impl FollowRenames {
    /// Follows the renames in a report, if it has any.
    pub fn of(report: &PassReport) -> Option<Self> {
        let renamed = report.changes.iter().filter(|change| change.action == Change::RENAMED);
        let renames: Vec<_> = renamed
            .filter_map(|change| change.global.clone().zip(change.new_name.clone()))
            .collect();
        (!renames.is_empty()).then_some(Self { renames })
    }
}

impl SymbolRules for FollowRenames {
    fn plan<'a>(&'a self, library: &'a Inventory, _: &mut PassReport) -> Result<Plan<'a>> {
        let new_names: HashSet<_> = self.renames.iter().map(|(_, new)| new).collect();
        let (mut owners, mut exported) = (HashMap::default(), HashSet::default());
        for symbol in library.symbols.iter().filter(|each| each.definition != Definition::Undefined)
        {
            exported.extend(symbol.is_exported().then_some(&symbol.name));
            // Weak definitions of one name are copies of one thing.
            if new_names.contains(&symbol.name)
                && symbol.binding != Binding::Weak
                && *owners.entry(&symbol.name).or_insert(symbol.member) != symbol.member
            {
                return Err(Error::Refused(format!(
                    "two members would both define `{}`; rewrite them one at a time",
                    symbol.name
                )));
            }
        }
        let mut followed = HashMap::default();
        for (old, new) in &self.renames {
            if exported.contains(new) && !exported.contains(old) {
                followed.entry(old).or_insert(new);
            }
        }
        Ok(Plan::new(!followed.is_empty(), move |symbol| {
            let new =
                followed.get(&symbol.name).filter(|_| symbol.definition == Definition::Undefined);
            SymbolEdit { name: new.map(|&new| new.clone()), ..SymbolEdit::default() }
        }))
    }

    fn unmatched(&self) -> Vec<String> {
        Vec::new()
    }
}

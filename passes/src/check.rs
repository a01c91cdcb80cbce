//! Checking a file: what the verifier finds, and what the repairs would change.

use bitsmith_bitcode::ir::GlobalId;
use bitsmith_bitcode::print::Printer;
use bitsmith_bitcode::verify::{Finding, Named, Severity, Topic};
use bitsmith_bitcode::{Bitcode, Module, Name};
use foldhash::{HashMap, HashSet};

use crate::builtin::{NonZero, ResolveEscapes, UndefShared};
use crate::{Change, Error, Pass, PassReport, Result};

/// Finds every rule that the modules of a file break, and warns of what `repair` would change.
///
/// The error is for a file that is damaged, or too old or too new to decode.
pub fn check(file: &Bitcode) -> Result<Vec<Finding>> {
    // Before anything is decoded, a copy costs little.
    let mut repaired = file.clone();
    let mut findings = verify(file)?;
    if findings.iter().any(|finding| finding.topic == Topic::Ids) {
        return Ok(findings);
    }
    // The verifier has already reported the tags that the third repair removes.
    let repairs: [&dyn Pass; 2] = [&UndefShared { nonzero: NonZero::Drop }, &ResolveEscapes];
    for repair in repairs {
        let mut report = PassReport::new(repair.name());
        match repair.run_on_file(&mut repaired, &mut report) {
            Ok(()) => {
                let places = locate(file, &report.changes)?;
                findings.extend(report.changes.iter().map(|change| describe(change, &places)));
            }
            Err(Error::Refused(reason)) => {
                findings.push(warning(format!("`repair` refuses: {reason}")))
            }
            Err(error) => return Err(error),
        }
    }
    Ok(findings)
}

/// The verifier's findings for each module of a file.
pub(crate) fn verify(file: &Bitcode) -> Result<Vec<Finding>> {
    let findings = file.modules().iter().map(Module::verify).collect::<Result<Vec<_>, _>>()?;
    Ok(findings.into_iter().flatten().collect())
}

fn warning(message: String) -> Finding {
    Finding::new(Severity::Warning, Topic::Repair, message)
}

fn describe(change: &Change, places: &HashMap<&Name, Named<GlobalId>>) -> Finding {
    let message = match (change.action, &change.new_name) {
        ("unescaped", Some(name)) => {
            format!("the escape is needless; `repair` renames it to `{name}`")
        }
        ("merged", Some(name)) => {
            format!("`{name}` spells the same symbol; `repair` merges the two")
        }
        ("dropped-zero", _) => {
            "this memory cannot be initialised; `repair` makes it undef".to_owned()
        }
        ("dropped-data", _) => {
            "this memory cannot be initialised, yet holds data; `repair<nonzero=drop>` discards it"
                .to_owned()
        }
        (action, _) => format!("`repair` changes it: {action}"),
    };
    Finding {
        global: change.global.as_ref().and_then(|name| places.get(name)).cloned(),
        ..warning(message)
    }
}

/// Where the globals are that some changes name.
fn locate<'a>(file: &Bitcode, changes: &'a [Change]) -> Result<HashMap<&'a Name, Named<GlobalId>>> {
    let names: HashSet<_> = changes.iter().filter_map(|change| change.global.as_ref()).collect();
    let mut places = HashMap::default();
    for module in file.modules().iter().filter(|_| !names.is_empty()) {
        let printer = Printer::new(module.view()?);
        for (id, global) in module.globals().iter() {
            if let Some(&name) = names.get(global.name()) {
                places.insert(name, Named { id, text: printer.operand(id.into()).to_string() });
            }
        }
    }
    Ok(places)
}

//! Keeping aliases valid when the alias that they name becomes weak.

use std::collections::hash_map::Entry;

use bitsmith_bitcode::Module;
use bitsmith_bitcode::ir::*;
use foldhash::HashMap;

use crate::Result;

/// LLVM lets no alias name a weak one, so each gets what that stands for. As in an object file,
/// it then keeps its address if the linker replaces the weak one.
pub(super) fn bypass(module: &mut Module) -> Result<()> {
    let aliases = module.globals().iter().filter_map(|(id, global)| match global.kind {
        GlobalKind::Alias(target) => Some((id, target)),
        _ => None,
    });
    let mut direct = HashMap::default();
    for (alias, target) in Vec::from_iter(aliases) {
        resolve(module, target, &mut direct)?;
        if direct[&target] != target {
            module.global_mut(alias).kind = GlobalKind::Alias(direct[&target]);
        }
    }
    Ok(())
}

/// Notes what a value and each of its parts is without weak aliases.
fn resolve(module: &mut Module, start: Value, direct: &mut HashMap<Value, Value>) -> Result<()> {
    // Each value is met twice: to be entered, and once its parts are known.
    let mut pending = vec![(start, false)];
    while let Some((value, are_parts_known)) = pending.pop() {
        if are_parts_known {
            let rebuilt = rebuild(module, value, direct)?;
            direct.insert(value, rebuilt);
        } else if let Entry::Vacant(unseen) = direct.entry(value) {
            // Should it be part of a cycle, it stands for itself there.
            unseen.insert(value);
            pending.push((value, true));
            pending.extend(weak_target(module, value).map(|target| (target, false)));
            if let Value::Constant(id) = value {
                module.constants()?[id].kind.for_each_value(|part| pending.push((part, false)));
            }
        }
    }
    Ok(())
}

fn rebuild(module: &mut Module, value: Value, direct: &HashMap<Value, Value>) -> Result<Value> {
    let Value::Constant(id) = value else {
        return Ok(weak_target(module, value).map_or(value, |target| direct[&target]));
    };
    let Constant { ty, kind: old } = &module.constants()?[id];
    let (ty, mut kind) = (*ty, old.clone());
    kind.for_each_value_mut(|part| *part = direct[&*part]);
    Ok(if kind == *old { value } else { module.add_constant(ty, kind)? })
}

fn weak_target(module: &Module, value: Value) -> Option<Value> {
    let Value::Global(id) = value else { return None };
    match module.globals()[id] {
        Global { kind: GlobalKind::Alias(target), linkage: Linkage::Weak, .. } => Some(target),
        _ => None,
    }
}

//! Functions of the runtime that would end up calling themselves.
//!
//! A maths library may define `floor` by `llvm.floor`, because LLVM makes an instruction of that.
//! Here it becomes a call of `floor`, which would never return.

use bitsmith_bitcode::ir::GlobalId;
use foldhash::{HashMap, HashSet};

use crate::function::CompiledFunction;
use crate::image::{Referent, RelocationKind};
use crate::module::{Context, is_defined_here, plain_symbol};
use crate::{Error, Result};

/// Refuses a call that compiling has added, if the module's definition of its callee leads to it.
pub fn check(context: &Context<'_>, functions: &[CompiledFunction]) -> Result<()> {
    let runtime_name = |callee| match callee {
        Referent::Runtime(name) => Some(name.as_bytes()),
        _ => None,
    };
    let called: HashSet<_> = functions.iter().flat_map(callees).filter_map(runtime_name).collect();
    let definitions: Vec<_> = (context.view.globals().iter())
        .filter(|(_, global)| is_defined_here(global) && called.contains(plain_symbol(global)))
        .map(|(id, global)| (plain_symbol(global), id))
        .collect();
    if definitions.is_empty() {
        return Ok(());
    }

    let bodies: HashMap<_, _> = functions.iter().map(|function| (function.id, function)).collect();
    let body_of = |id: GlobalId| bodies.get(&context.view.aliasee_object(id)?).copied();
    let definition_of = |name: &str| {
        definitions.iter().find(|(symbol, _)| *symbol == name.as_bytes()).map(|&(_, id)| id)
    };
    // Few names are the runtime's, so a search from each stays linear.
    for &(_, start) in &definitions {
        let (mut pending, mut seen) = (vec![start], HashSet::default());
        while let Some(id) = pending.pop() {
            let Some(function) = body_of(id).filter(|body| seen.insert(body.id)) else { continue };
            for callee in callees(function) {
                match callee {
                    Referent::Runtime(name) if definition_of(name) == Some(start) => {
                        let what = format!("an operation that would make `{name}` call itself");
                        return Err(Error::unsupported(what).within(&context.view[function.id]));
                    }
                    Referent::Runtime(name) => pending.extend(definition_of(name)),
                    Referent::Global(callee) => pending.push(callee),
                    Referent::Section(_) => {}
                }
            }
        }
    }
    Ok(())
}

fn callees(function: &CompiledFunction) -> impl Iterator<Item = Referent> {
    let relocations = function.code.relocations.iter();
    relocations.filter(|call| call.kind == RelocationKind::Call).map(|call| call.referent)
}

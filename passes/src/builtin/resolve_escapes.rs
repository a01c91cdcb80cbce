//! `resolve-escapes`

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::target::{ESCAPE, Mangler, Triple, guid_name};
use bitsmith_bitcode::{Bitcode, Module, Name};
use foldhash::{HashMap, HashSet};

use crate::symbols::{listed_names, merge_globals};
use crate::{Change, Error, Pass, PassInfo, PassReport, Reach, Result};

pub(super) const INFO: PassInfo = PassInfo {
    name: "resolve-escapes",
    summary: "Remove the \\01 escape where a plain name gives the same symbol, and merge two \
              spellings",
    options: &[],
    add: |_, pipeline| {
        pipeline.push(ResolveEscapes);
        Ok(())
    },
};

/// Removes the `\01` escape from every name that gives the same symbol without it, and merges
/// globals that are two spellings of one symbol.
#[derive(Debug, Clone, Copy, Default)]
pub struct ResolveEscapes;

impl Pass for ResolveEscapes {
    fn name(&self) -> &str {
        INFO.name
    }

    fn reach(&self) -> Reach<'_> {
        Reach::Bitcode
    }

    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
        resolve_in(std::slice::from_mut(module), report)
    }

    fn run_on_file(&self, file: &mut Bitcode, report: &mut PassReport) -> Result<()> {
        resolve_in(file.modules_mut(), report)
    }
}

fn is_escaped(global: &Global) -> bool {
    global.name().first() == Some(&ESCAPE)
}

fn resolve_in(modules: &mut [Module], report: &mut PassReport) -> Result<()> {
    if !modules.iter().any(|module| module.globals().values().any(is_escaped)) {
        return Ok(());
    }
    let mut listed = HashSet::default();
    for module in &*modules {
        listed.extend(listed_names(module)?);
    }
    // ARM64EC derives further symbols from the raw name.
    for module in modules
        .iter_mut()
        .filter(|module| !Triple(&module.header().triple).has_architecture(&["arm64ec"]))
    {
        merge_spellings(module, &listed, report)?;
        remove_escapes(module, &listed, report)?;
    }
    Ok(())
}

/// The optimiser takes two spellings for two addresses, and LTO links of Mach-O fail on them.
fn merge_spellings(
    module: &mut Module,
    listed: &HashSet<Name>,
    report: &mut PassReport,
) -> Result<()> {
    let (mangler, globals) = (Mangler::new(module), module.globals());
    let is_nvptx = Triple(&module.header().triple).is_nvptx();
    let escaped = globals.iter().filter(|(_, global)| is_escaped(global));
    let by_symbol: HashMap<_, _> =
        escaped.map(|(id, global)| (guid_name(global.name()), id)).collect();

    let mut merges = Vec::new();
    for (plain, global) in
        globals.iter().filter(|(_, global)| !is_escaped(global) && !global.name().is_empty())
    {
        let symbol = mangler.symbol(plain)?;
        let Some(&escaped) = by_symbol.get(&symbol[..]) else { continue };
        // PTX rewrites the names of locals, so there the two are different symbols.
        if is_nvptx && (global.linkage.is_local() || globals[escaped].linkage.is_local()) {
            continue;
        }
        let (kept, merged) = match (rank(global), rank(&globals[escaped])) {
            (Rank::Definition, Rank::Definition) => {
                let (first, second) = (global.name(), globals[escaped].name());
                return Err(Error::Refused(format!(
                    "`{first}` and `{second}` both define the symbol `{symbol}`"
                )));
            }
            (of_plain, of_escaped) if of_escaped > of_plain => (escaped, plain),
            _ => (plain, escaped),
        };
        let is_certain =
            mangler.plain_name_for(plain, &symbol)?.is_some_and(|name| name == *global.name());
        // A weak reference makes the symbol weak in the object file, even where it is defined.
        let would_bind = globals[merged].linkage == Linkage::ExternalWeak
            && rank(&globals[kept]) == Rank::Definition
            && !globals[kept].linkage.is_weak();
        // A fortified wrapper reaches the real function through the other spelling.
        let is_wrapper = rank(&globals[kept]) == Rank::AvailableExternally;
        if is_certain
            && !would_bind
            && !is_wrapper
            && !listed.contains(globals[merged].name())
            && global.can_merge_with(&globals[escaped])
        {
            merges.push((merged, kept));
        }
    }

    for (merged, &(_, kept)) in merge_globals(module, &merges)?.iter().zip(&merges) {
        stay_opaque(module, merged.name(), kept)?;
        let kept = module.global_mut(kept);
        report.changes.push(Change::of(merged.name(), "merged").new_name(kept.name()));
        // The assembler would have applied the directives of both spellings to the one symbol.
        if kept.is_declaration() && merged.linkage == Linkage::ExternalWeak {
            (kept.linkage, kept.dso_local) = (merged.linkage, merged.dso_local);
        }
        if !kept.linkage.is_local()
            && merged.visibility != Visibility::Default
            && kept.visibility != Visibility::Hidden
        {
            kept.visibility = merged.visibility;
            kept.dso_local |= merged.dso_local;
        }
    }
    Ok(())
}

#[derive(PartialEq, PartialOrd)]
enum Rank {
    Declaration,
    /// A body for the optimiser only.
    AvailableExternally,
    Definition,
}

fn rank(global: &Global) -> Rank {
    match global.linkage {
        _ if global.is_declaration() => Rank::Declaration,
        Linkage::AvailableExternally => Rank::AvailableExternally,
        _ => Rank::Definition,
    }
}

fn remove_escapes(
    module: &mut Module,
    listed: &HashSet<Name>,
    report: &mut PassReport,
) -> Result<()> {
    let mangler = Mangler::new(module);
    let mut taken: HashSet<_> =
        module.globals().values().map(|global| global.name().clone()).collect();
    // A function called `main` gains a call to `__main` there, or a wrapper.
    let triple = Triple(&module.header().triple);
    if triple.is_mingw_or_cygwin() || triple.has_architecture(&["wasm"]) {
        taken.insert("main".into());
    }
    // COFF finds a comdat's leader by name. On ELF the name is a signature, escape and all.
    let comdats = module.comdats().iter().filter(|_| mangler.mangling().is_coff());
    let comdats: HashMap<_, _> = comdats.map(|(id, comdat)| (comdat.name.clone(), id)).collect();

    let mut renames = Vec::new();
    for (id, _) in module
        .globals()
        .iter()
        .filter(|(_, global)| is_escaped(global) && !listed.contains(global.name()))
    {
        let plain = mangler.plain_name_for(id, &mangler.symbol(id)?)?;
        if let Some(plain) =
            plain.filter(|plain| !comdats.contains_key(plain) && taken.insert(plain.clone()))
        {
            renames.push((id, plain));
        }
    }
    for (id, plain) in renames {
        let global = module.globals()[id].clone();
        report.changes.push(Change::of(global.name(), "unescaped").new_name(&plain));
        if let Some(&comdat) = comdats.get(global.name()) {
            module.comdats_mut()[comdat].name = plain.clone();
        }
        module.global_mut(id).set_name(plain);
        stay_opaque(module, global.name(), id)?;
    }
    Ok(())
}

/// `\01_strlen` was no library function to the optimiser, and must not become one as `strlen`.
fn stay_opaque(module: &mut Module, old_name: &Name, id: GlobalId) -> Result<()> {
    let global = &module.globals()[id];
    if global.as_function().is_some()
        && !is_escaped(global)
        && guid_name(old_name) != &global.name()[..]
    {
        module.set_attribute(id, Slot::Function, Attribute::Flag(AttributeKind::NO_BUILTIN))?;
    }
    Ok(())
}

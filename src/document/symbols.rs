//! Planning symbol edits over a whole input, and applying them to bitcode and machine code alike.

use rayon::prelude::*;

use super::{Document, Member};
use crate::Result;
use crate::bitcode::ir::Visibility;
use crate::bitcode::symbols::Definition;
use crate::bitcode::{Bytes, Name};
use crate::container::{self, ContainerKind, Edits, Kind, Leaf};
use crate::error::{InFile, in_order};
use crate::passes::symbols::{Inventory, Occurrence, Plan, SymbolRules};
use crate::passes::{self, Change, PassReport};

impl Document {
    /// What its target puts before each name of C.
    pub fn global_prefix(&self) -> Result<&'static [u8]> {
        if let Some(module) = self.modules().next() {
            return Ok(crate::bitcode::target::Mangler::new(module).mangling().global_prefix());
        }
        let object =
            self.container.leaves().iter().find(|leaf| matches!(leaf.kind(), Kind::Object(_)));
        Ok(object.map(Leaf::object).transpose()?.map_or(b"", |object| object.global_prefix()))
    }

    pub(super) fn edit_symbols(
        &mut self,
        rules: &dyn SymbolRules,
        report: &mut PassReport,
    ) -> Result<()> {
        let pass = report.pass.clone();
        let in_pass = |error: passes::Error| error.in_pass(&pass);
        let is_rlib = self.kind() == ContainerKind::Rlib;
        report.is_brief &= !is_rlib;
        let with_native = rules.needs_symbols() || !report.is_brief;
        // Each architecture of a universal file is a library of its own.
        for unit in self.container.link_units() {
            let (members, leaves) =
                (&mut self.members[unit.clone()], &mut self.container.leaves_mut()[unit]);
            let pairs = members.par_iter().zip(&*leaves).enumerate();
            let mut library = Inventory::default();
            in_order(
                pairs.map(|(index, (member, leaf))| member.inventory(index, leaf, with_native)),
            )?
            .into_iter()
            .for_each(|own| library.append(own));

            let plan = rules.plan(&library, report).map_err(in_pass).in_file(&self.source.name)?;
            let (checked, applied) = rayon::join(
                || plan.check(&library, report),
                || {
                    let pairs = members.par_iter_mut().zip(leaves).enumerate();
                    in_order(
                        pairs
                            .map(|(index, (member, leaf))| member.apply(&plan, index, leaf, &pass)),
                    )
                },
            );
            checked.map_err(in_pass).in_file(&self.source.name)?;
            applied?;
        }
        if is_rlib && report.changes.iter().any(|change| change.action == Change::RENAMED) {
            report.warnings.push(
                "the inline and generic functions in the rlib's metadata still use the old names; \
                 edit a staticlib instead"
                    .to_owned(),
            );
        }
        Ok(())
    }
}

impl Member {
    fn inventory(&self, index: usize, leaf: &Leaf, with_native: bool) -> Result<Inventory> {
        let mut inventory = Inventory::default();
        for file in &self.bitcode {
            inventory.append(Inventory::of_bitcode(index, file.modules()).in_file(&self.path)?);
        }
        // Files that a linker has joined into one section still use each other's symbols.
        if self.bitcode.len() > 1 {
            inventory.pin_references(0);
        }
        match self.kind {
            Kind::Linked(_) => {
                return self
                    .refuse("the symbols of a linked file cannot be edited; edit its objects");
            }
            Kind::Object(_) if with_native => {
                let (bytes, object) = (own_handle(leaf), leaf.object()?);
                let symbols = object.symbols()?;
                inventory.symbols.extend(
                    symbols
                        .iter()
                        .map(|symbol| occurrence(symbol, &bytes, index, object.global_prefix())),
                );
            }
            _ => {}
        }
        Ok(inventory)
    }

    fn apply(&mut self, plan: &Plan<'_>, index: usize, leaf: &mut Leaf, pass: &str) -> Result<()> {
        for file in &mut self.bitcode {
            plan.apply(index, file.modules_mut())
                .map_err(|error| error.in_pass(pass))
                .in_file(&self.path)?;
        }
        if !matches!(self.kind, Kind::Object(_) | Kind::Import) {
            return Ok(());
        }
        let (bytes, object) = (own_handle(leaf), leaf.object()?);
        let global_prefix = object.global_prefix();
        let is_import = self.kind == Kind::Import;
        let decide = |symbol: &container::Symbol<'_>| {
            let mut symbol = occurrence(symbol, &bytes, index, global_prefix);
            // An import member only stands for a definition that is in a DLL.
            if is_import {
                symbol.definition = Definition::Undefined;
            }
            let edit = plan.edit(&symbol);
            let visibility = edit.visibility.map(|visibility| match visibility {
                Visibility::Default => container::Visibility::Default,
                Visibility::Hidden => container::Visibility::Hidden,
                Visibility::Protected => container::Visibility::Protected,
            });
            container::SymbolEdit {
                name: edit.name.map(|name| name.to_vec()),
                binding: edit.binding,
                visibility,
            }
        };
        let prefix_comdat =
            |name: &[u8]| plan.comdat_prefix.as_ref().map(|prefix| [prefix, name].concat());
        if let Some(edited) = object.rewrite(&Edits {
            symbols: Some(&decide),
            comdats: Some(&prefix_comdat),
            ..Edits::default()
        })? {
            leaf.replace(edited);
        }
        Ok(())
    }
}

/// A member's bytes with a reference count of their own, so that threads do not fight over one.
fn own_handle(leaf: &Leaf) -> Bytes {
    Bytes::from_owner(leaf.bytes().clone())
}

fn occurrence(
    symbol: &container::Symbol<'_>,
    file: &Bytes,
    member: usize,
    global_prefix: &'static [u8],
) -> Occurrence {
    let name = symbol.unversioned_name();
    let is_in_file = file.as_ptr_range().contains(&name.as_ptr());
    Occurrence {
        name: if is_in_file { file.slice_ref(name).into() } else { Name::new(name) },
        definition: symbol.definition,
        binding: symbol.binding,
        is_hidden: symbol.visibility.is_hidden(),
        member,
        global_prefix,
    }
}

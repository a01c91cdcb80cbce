//! `strip-debug`

use bitsmith_bitcode::collections::Arena;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{FunctionEditor, Module};

use crate::{Change, Error, Pass, PassInfo, PassReport, Reach, Result};

pub(super) const INFO: PassInfo = PassInfo {
    name: "strip-debug",
    summary: "Remove debug info, down to its last string",
    options: &[],
    add: |_, pipeline| {
        pipeline.push(StripDebug);
        Ok(())
    },
};

/// Removes debug info from the file's bytes, not just the references to it.
#[derive(Debug, Clone, Copy, Default)]
pub struct StripDebug;

fn is_debug_name(name: &[u8]) -> bool {
    name.starts_with(b"llvm.dbg.") || name == b"llvm.gcov"
}

impl Pass for StripDebug {
    fn name(&self) -> &str {
        INFO.name
    }

    fn reach(&self) -> Reach<'_> {
        Reach::DebugInfo
    }

    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
        let is_intrinsic =
            |global: &Global| is_debug_name(global.name()) && global.is_declaration();
        let intrinsics = module.globals().ids_where(is_intrinsic);
        let kinds = &module.header().kinds;
        let stripper = Stripper {
            intrinsics,
            loop_kind: kinds.find("llvm.loop"),
            relocation_kind: kinds.find("llvm.preserve.access.index"),
        };
        let stripped = module.edit_bodies(|_| true, |function| stripper.strip(function))?;
        let functions = stripped.into_iter().filter(|&had_any| had_any).count();

        let view = module.view()?;
        let has_debug_info = view.metadata.items.values().any(Metadata::is_debug_info)
            || view.metadata.named.iter().any(|list| is_debug_name(&list.name));
        if functions == 0 && !has_debug_info && stripper.intrinsics.is_empty() {
            return Ok(());
        }
        for (id, global) in view.globals().iter() {
            stripper.refuse_relocations(global, view.metadata.attachments.get(id))?;
        }
        let tuples = cleaned_tuples(view, &view.metadata.items);
        let ModuleMetadata { items, named, attachments, .. } = module.metadata_mut()?;
        tuples.into_iter().for_each(|(id, tuple)| items[id] = tuple);
        attachments.retain_all(|attachment| !items[attachment.node].is_debug_info());
        named.retain(|list| !is_debug_name(&list.name));
        named.iter_mut().for_each(|list| list.nodes.retain(|&node| !items[node].is_debug_info()));

        let used = module.remove_unused()?;
        for &intrinsic in stripper.intrinsics.iter().filter(|intrinsic| !used.contains(intrinsic)) {
            module.remove_global(intrinsic)?;
        }
        report.changes.push(
            Change::new("stripped-debug-info")
                .detail(format!("of the module and {functions} functions")),
        );
        Ok(())
    }
}

struct Stripper {
    /// In order.
    intrinsics: Vec<GlobalId>,
    loop_kind: Option<KindId>,
    relocation_kind: Option<KindId>,
}

impl Stripper {
    /// Says whether the function had any debug info.
    fn strip(&self, function: &mut FunctionEditor<'_>) -> Result<bool> {
        let view = function.view();
        let body = view.body;
        self.refuse_relocations(view.global(), body.attachments.values())?;
        let calls_intrinsic = |&id: &InstructionId| match body[id].op.as_call() {
            Some(Call { callee: Value::Global(callee), .. }) => {
                self.intrinsics.binary_search(callee).is_ok()
            }
            _ => false,
        };
        let calls: Vec<_> = if self.intrinsics.is_empty() {
            Vec::new()
        } else {
            body.instructions().filter(calls_intrinsic).collect()
        };
        let attachments = body.attachments.values().chain(&body.function_attachments);
        let mut debug_nodes: Vec<_> = attachments
            .filter(|attachment| self.is_debug_info(*view, attachment))
            .map(|attachment| attachment.node)
            .collect();
        debug_nodes.sort_unstable();
        let has_own = !body.locations.is_empty()
            || !body.debug_records.is_empty()
            || body.metadata.values().any(Metadata::is_debug_info);
        if calls.is_empty() && debug_nodes.is_empty() && !has_own {
            return Ok(false);
        }

        let tuples = cleaned_tuples(*view, &body.metadata);
        let body = function.body_mut();
        body.locations = Default::default();
        body.debug_records = Default::default();
        tuples.into_iter().for_each(|(id, tuple)| body.metadata[id] = tuple);
        let is_kept =
            |attachment: &Attachment| debug_nodes.binary_search(&attachment.node).is_err();
        body.attachments.retain_all(is_kept);
        body.function_attachments.retain(is_kept);
        function.remove(&calls);
        function.remove_unused();
        Ok(true)
    }

    fn refuse_relocations<'a>(
        &self,
        owner: &Global,
        attachments: impl IntoIterator<Item = &'a Attachment>,
    ) -> Result<()> {
        if let Some(kind) = self.relocation_kind
            && attachments.into_iter().any(|attachment| attachment.kind == kind)
        {
            return Err(Error::Refused(format!(
                "`{}` has BPF relocations, which code generation makes from the debug info",
                owner.name()
            )));
        }
        Ok(())
    }

    /// A loop's node starts with itself. If only locations follow, it says nothing else.
    fn is_debug_info(&self, view: View<'_>, attachment: &Attachment) -> bool {
        match view[attachment.node].as_tuple() {
            Some([_, rest @ ..]) if Some(attachment.kind) == self.loop_kind && !rest.is_empty() => {
                rest.iter()
                    .all(|operand| operand.is_some_and(|operand| view[operand].is_debug_info()))
            }
            _ => view[attachment.node].is_debug_info(),
        }
    }
}

/// The tuples that hold debug info among other things, as a loop's does, without that debug info.
fn cleaned_tuples(
    view: View<'_>,
    items: &Arena<MetadataId, Metadata>,
) -> Vec<(MetadataId, Metadata)> {
    let is_debug_info =
        |operand: &Option<MetadataId>| operand.is_some_and(|operand| view[operand].is_debug_info());
    let cleaned = items.iter().filter_map(|(id, item)| match item {
        Metadata::Tuple { distinct, operands } if operands.iter().any(is_debug_info) => {
            let operands =
                operands.iter().copied().filter(|operand| !is_debug_info(operand)).collect();
            Some((id, Metadata::Tuple { distinct: *distinct, operands }))
        }
        _ => None,
    });
    cleaned.collect()
}

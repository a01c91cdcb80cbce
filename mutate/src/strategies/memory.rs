//! Alignment, atomics, alias tags and new accesses.

use bitsmith_bitcode::collections::Id;
use bitsmith_bitcode::ir::Ordering::*;
use bitsmith_bitcode::ir::*;
use fastrand::Rng;

use super::operations::INTEGER_UPDATES;
use crate::error::{Miss, Outcome, applies_if};
use crate::site::{Choose, Site};

pub(super) fn alignment(rng: &mut Rng) -> Option<Align> {
    let largest_exponent = if rng.one_in(8) { 12 } else { 6 };
    Align::from_bytes(1 << rng.u32(..=largest_exponent))
}

/// Among all threads, a scope that has the same number in every module.
fn system_wide(ordering: Ordering) -> Atomic {
    Atomic { ordering, scope: SyncScopeId::from_index(1) }
}

fn is_transfer(_: View<'_>, op: &Op) -> bool {
    matches!(op, Op::Load { .. } | Op::Store { .. })
}

fn is_access(view: View<'_>, op: &Op) -> bool {
    is_transfer(view, op) || matches!(op, Op::AtomicRmw { .. } | Op::CompareExchange { .. })
}

pub(super) fn change_alignment(site: &mut Site<'_, '_>) -> Outcome {
    site.alter(
        |view, op| is_access(view, op) || matches!(op, Op::Alloca { .. }),
        |site, _, op| {
            if let Op::Load { align, .. }
            | Op::Store { align, .. }
            | Op::Alloca { options: AllocaOptions { align, .. }, .. }
            // An update without one may be from a release that cannot state it.
            | Op::AtomicRmw { align: align @ Some(_), .. }
            | Op::CompareExchange { align: align @ Some(_), .. } = op
            {
                *align = alignment(site.rng);
            }
            Ok(())
        },
    )
}

pub(super) fn toggle_volatile(site: &mut Site<'_, '_>) -> Outcome {
    site.alter(is_access, |_, _, op| {
        if let Op::Load { volatile, .. }
        | Op::Store { volatile, .. }
        | Op::AtomicRmw { volatile, .. }
        | Op::CompareExchange { volatile, .. } = op
        {
            *volatile = !*volatile;
        }
        Ok(())
    })
}

pub(super) fn change_ordering(site: &mut Site<'_, '_>) -> Outcome {
    site.alter(
        |view, op| is_access(view, op) || matches!(op, Op::Fence { .. }),
        |site, _, op| reorder(site.rng, op),
    )
}

fn reorder(rng: &mut Rng, op: &mut Op) -> Outcome {
    const STRONG: [Ordering; 4] = [Acquire, Release, AcquireRelease, SequentiallyConsistent];
    let one_way = if matches!(op, Op::Load { .. }) { Acquire } else { Release };
    match op {
        Op::Load { atomic, align, .. } | Op::Store { atomic, align, .. } => {
            let orderings = [Unordered, Monotonic, one_way, SequentiallyConsistent];
            *atomic = rng.pick(orderings.map(system_wide).map(Some).into_iter().chain([None]))?;
            *align = align.or_else(|| alignment(rng));
        }
        Op::Fence { atomic } => atomic.ordering = rng.pick(STRONG)?,
        Op::AtomicRmw { atomic, .. } => {
            atomic.ordering = rng.pick(STRONG.into_iter().chain([Monotonic]))?;
        }
        Op::CompareExchange { atomic, on_failure, weak, .. } => {
            (atomic.ordering, *on_failure) = rng.pick([
                (Monotonic, Monotonic),
                (Acquire, Acquire),
                (Release, Monotonic),
                (AcquireRelease, Acquire),
                (SequentiallyConsistent, Monotonic),
                (SequentiallyConsistent, SequentiallyConsistent),
            ])?;
            *weak = rng.bool();
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn insert_access(site: &mut Site<'_, '_>) -> Outcome {
    let gap = site.gap()?;
    let (value, ty) = site.existing(&gap, |_| true)?;
    let base = site.pointer(&gap, ty)?;
    let index = site.value(&gap, site.types.integer(64));
    let mut builder = site.editor.at(gap.position());
    let pointer = builder.element(ty, base, &[index])?;
    if site.rng.bool() {
        return Ok(builder.store(value, pointer).map(drop)?);
    }
    let loaded = builder.load(ty, pointer)?;
    site.sink(&gap, loaded)
}

pub(super) fn insert_atomic(site: &mut Site<'_, '_>) -> Outcome {
    let gap = site.gap()?;
    let atomic = system_wide(SequentiallyConsistent);
    if site.rng.one_in(4) {
        let mut fence = Op::Fence { atomic };
        reorder(site.rng, &mut fence)?;
        return site.insert(&gap, fence).map(drop);
    }
    let ty = site.types.integer(site.rng.pick([8, 16, 32, 64])?);
    let (pointer, value) = (site.pointer(&gap, ty)?, site.value(&gap, ty));
    let (volatile, align, is_update) = (false, None, site.rng.bool());
    let mut op = if is_update {
        Op::AtomicRmw {
            op: site.rng.pick(INTEGER_UPDATES)?,
            pointer,
            value,
            atomic,
            volatile,
            align,
        }
    } else {
        let (expected, new, on_failure, weak) = (site.value(&gap, ty), value, Monotonic, false);
        Op::CompareExchange { pointer, expected, new, atomic, on_failure, volatile, weak, align }
    };
    reorder(site.rng, &mut op)?;
    let mut old = site.insert(&gap, op)?;
    if !is_update {
        old = site.insert(&gap, Op::ExtractValue { aggregate: old, indices: [0][..].into() })?;
    }
    site.sink(&gap, old)
}

pub(super) fn change_tag(site: &mut Site<'_, '_>) -> Outcome {
    let kind = site.editor.module().header().kinds.find("tbaa").ok_or(Miss::Inapplicable)?;
    let access = site.instruction(is_transfer)?;
    let body = site.editor.body();
    let old = body.attachment(access, kind);
    let others = body.instructions().filter_map(|id| body.attachment(id, kind));
    let new = match site.rng.pick(others.filter(|&tag| Some(tag) != old)) {
        _ if old.is_some() && site.rng.one_in(3) => None,
        Ok(borrowed) if site.rng.bool() => Some(borrowed),
        _ => Some(invent_tag(site)),
    };
    applies_if(new != old)?;
    let attachments = &mut site.editor.body_mut().attachments;
    attachments.retain(access, |attachment| attachment.kind != kind);
    attachments.extend(access, new.map(|node| Attachment { kind, node }));
    Ok(())
}

/// The tag of one of a few scalar types that alias each other in no case.
fn invent_tag(site: &mut Site<'_, '_>) -> MetadataId {
    const TYPE_NAMES: [&str; 3] = ["first", "second", "third"];
    let zero = site.editor.integer(64, 0);
    let items = &mut site.editor.body_mut().metadata;
    let root_name = items.push(Metadata::String("mutant types".into()));
    let name = items.push(Metadata::String(TYPE_NAMES[site.rng.usize(..TYPE_NAMES.len())].into()));
    let offset = items.push(Metadata::Value(zero));
    let root = items.push(Metadata::tuple([root_name]));
    let scalar = items.push(Metadata::tuple([name, root, offset]));
    items.push(Metadata::tuple([scalar, scalar, offset]))
}

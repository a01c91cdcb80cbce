//! Whether a tag of type-based alias analysis is valid.
//!
//! These are the rules of LLVM's verifier, after the upgrade that its reader gives old tags. Tags
//! that it lets through but then crashes on, or that its reader discards, are invalid here too.

mod nodes;
mod violation;

use foldhash::HashSet;
use nodes::*;
pub use violation::Violation;

use super::memo::{ChainMemo, Cycle, Memo};
use crate::ir::*;
use crate::{Release, limits};

const FIRST_WITH_NEW_FORMAT: Release = Release(6);

type Verdict<T = ()> = Result<T, Violation>;

/// Checks tags, and remembers what it has learnt about the nodes that they share.
#[derive(Default)]
pub struct TbaaChecker {
    tags: Memo<MetadataId, Verdict>,
    struct_copies: Memo<MetadataId, Verdict>,
    /// For a node whose parents are scalars up to a root, the widths of their offsets.
    scalars: ChainMemo<MetadataId, Option<Widths>>,
    /// By node and format.
    structs: Memo<(MetadataId, bool), Verdict>,
    /// For types of the new format: whether their parents come to an end.
    rooted: ChainMemo<MetadataId, ()>,
    /// For types of the new format: whether their fields, and those of these, come to an end.
    finite: Memo<MetadataId, bool>,
    /// The types on the current access path.
    visited: HashSet<MetadataId>,
}

impl TbaaChecker {
    /// Forgets the previous function's own nodes. Call it before the tags of each function.
    pub fn start_function(&mut self) {
        self.tags.start_function();
        self.struct_copies.start_function();
        self.scalars.start_function();
        self.structs.start_function();
        self.rooted.start_function();
        self.finite.start_function();
    }

    /// Checks a `!tbaa` attachment.
    pub fn check_access(
        &mut self,
        view: View<'_>,
        tag: MetadataId,
        on_memory_access: bool,
    ) -> Verdict {
        if !on_memory_access {
            return Err(Violation::NotAnAccess);
        }
        if let Some(verdict) = self.tags.get(tag) {
            return verdict;
        }
        let verdict = match view.tuple(tag) {
            None | Some([]) => Err(Violation::Empty),
            Some(operands @ [first, _, _, ..]) if node(view, *first).is_some() => {
                self.check_struct_path(view, operands)
            }
            // The reader makes `{name, parent}` the base and the access type, and keeps the flag.
            Some(&[name, parent, flag]) => {
                check_flag(view, flag).and_then(|()| self.check_upgraded(view, &[name, parent]))
            }
            Some(operands) => self.check_upgraded(view, operands),
        };
        self.tags.insert(tag, verdict);
        verdict
    }

    /// Checks a tag that LLVM's reader does not upgrade, such as one of `!llvm.errno.tbaa`.
    pub fn check_tag(&mut self, view: View<'_>, tag: Option<MetadataId>) -> Verdict {
        let (id, operands) = node(view, tag).ok_or(Violation::Empty)?;
        match operands {
            [first, _, _, ..] if node(view, *first).is_some() => self.check_access(view, id, true),
            _ => Err(Violation::TagLength),
        }
    }

    /// Checks the tags in a `!tbaa.struct`, which the optimiser may turn into `!tbaa` unchecked.
    pub fn check_struct_copy(&mut self, view: View<'_>, fields: MetadataId) -> Verdict {
        if let Some(verdict) = self.struct_copies.get(fields) {
            return verdict;
        }
        let tags = view.tuple(fields).unwrap_or_default().iter().skip(2).step_by(3);
        let mut tags = tags.filter(|tag| tag.is_some_and(|tag| view[tag].is_node()));
        let verdict = tags.try_for_each(|&tag| self.check_tag(view, tag));
        self.struct_copies.insert(fields, verdict);
        verdict
    }

    /// An old tag is its own access type, at an `i64` offset of zero.
    fn check_upgraded(&mut self, view: View<'_>, scalar: Operands<'_>) -> Verdict {
        let widths =
            scalar_parent(view, scalar).and_then(|parent| self.scalar_widths(view, parent));
        widths.ok_or(Violation::AccessTypeNotScalar)?.check(u64::BITS)
    }

    fn check_struct_path(&mut self, view: View<'_>, tag: Operands<'_>) -> Verdict {
        let access = node(view, tag[1]);
        let is_new = matches!(access, Some((_, [first, _, _, ..])) if node(view, *first).is_some())
            && Release::stated_by(view.module).is_none_or(|own| own >= FIRST_WITH_NEW_FORMAT);
        let flag = match (is_new, &tag[3..]) {
            (false, flag @ ([] | [_])) => flag.first(),
            (true, [size, flag @ ..]) if flag.len() <= 1 => {
                offset(view, *size).map(|_| flag.first())?
            }
            _ => return Err(Violation::TagLength),
        };
        flag.map_or(Ok(()), |&flag| check_flag(view, flag))?;
        let ((base, _), (access, access_operands)) =
            node(view, tag[0]).zip(access).ok_or(Violation::TypeNotNode)?;
        if is_new {
            self.walk(view, Path { at: base, offset: offset(view, tag[2])?, is_new }, access)?;
            self.check_parents(view, access)?;
            return self.check_fields(view, access);
        }
        let widths = self.scalar_widths(view, access).filter(|_| !is_root(access_operands));
        let widths = widths.ok_or(Violation::AccessTypeNotScalar)?;
        let offset = offset(view, tag[2])?;
        self.walk(view, Path { at: base, offset, is_new }, access)?;
        // The old format's path goes on from the access type to the root.
        widths.check(offset.bits)
    }

    /// The optimiser follows a new-format type's parents, and aborts on a cycle.
    fn check_parents(&mut self, view: View<'_>, access: MetadataId) -> Verdict {
        let parent = |ty| match *view.tuple(ty)? {
            [first, _, _, ..] if node(view, first).is_some() => first,
            [_, second, ..] => second,
            _ => None,
        };
        self.rooted.follow(access, parent, |_, _| ()).map_err(|Cycle| Violation::Cycle)
    }

    /// The optimiser searches all that a new-format access type contains, and overflows on a cycle.
    fn check_fields(&mut self, view: View<'_>, access: MetadataId) -> Verdict {
        // Each type is met twice: to be entered, and once its fields have passed.
        let mut pending = vec![(access, false)];
        while let Some((ty, has_passed)) = pending.pop() {
            let known = self.finite.get(ty);
            self.finite.insert(ty, has_passed || known == Some(true));
            match known {
                Some(false) if !has_passed => return Err(Violation::Cycle),
                Some(_) => {}
                None => {
                    pending.push((ty, true));
                    let fields = Fields::of(view.tuple(ty).unwrap_or_default(), true);
                    pending.extend(fields.iter().filter_map(|field| Some((field[0]?, false))));
                }
            }
        }
        Ok(())
    }

    /// Follows the fields at the offset from the base type, which must lead to the access type.
    fn walk(&mut self, view: View<'_>, mut path: Path, access: MetadataId) -> Verdict {
        self.visited.clear();
        // Each offset takes a path of its own, so only a limit can bound this.
        for _ in 0..limits::ACCESS_PATH.most {
            let operands = view.tuple(path.at).ok_or(Violation::TypeNotNode)?;
            if is_root(operands) {
                return Err(Violation::AccessTypeOffPath);
            }
            if !self.visited.insert(path.at) {
                return Err(Violation::Cycle);
            }
            let is_scalar = self.scalar_widths(view, path.at).is_some();
            let check = || check_struct(view, operands, path.is_new);
            match operands {
                [_, _] if is_scalar => {}
                [_, _] => return Err(Violation::TypeLength),
                _ => self.structs.get_or_insert_with((path.at, path.is_new), check)?,
            }
            if (is_scalar || path.at == access) && path.offset.value != 0 {
                return Err(Violation::OffsetInsideScalar);
            }
            let fields = Fields::of(operands, path.is_new);
            if fields.len() > 0 && offset(view, fields.get(0).1)?.bits != path.offset.bits {
                return Err(Violation::OffsetWidth);
            }
            if path.at == access {
                return Ok(());
            }
            path.step(view, operands)?;
        }
        Err(Violation::TooDeep)
    }

    /// `None` unless a node is a root, or a scalar whose parents are scalars up to a root.
    fn scalar_widths(&mut self, view: View<'_>, start: MetadataId) -> Option<Widths> {
        let parent = |ty| scalar_parent(view, view.tuple(ty)?);
        let widths = |ty, above: Option<Option<Widths>>| match *view.tuple(ty)? {
            [] | [_] => Some(Widths::Unstated),
            [_, _, zero] => Some(above??.with(offset(view, zero).ok()?.bits)),
            _ => above?,
        };
        self.scalars.follow(start, parent, widths).ok()?
    }
}

/// The widths of the offsets on the way from a scalar to its root.
#[derive(Clone, Copy, PartialEq)]
enum Widths {
    Unstated,
    All(u32),
    Mixed,
}

impl Widths {
    fn with(self, bits: u32) -> Self {
        if self.check(bits).is_ok() { Self::All(bits) } else { Self::Mixed }
    }

    fn check(self, bits: u32) -> Verdict {
        let agree = self == Self::Unstated || self == Self::All(bits);
        if agree { Ok(()) } else { Err(Violation::OffsetWidth) }
    }
}

/// A place on the way from a tag's base type to its access type.
struct Path {
    at: MetadataId,
    offset: Offset,
    is_new: bool,
}

impl Path {
    /// Enters the last field that starts at or before the offset, or a bare scalar's parent.
    fn step(&mut self, view: View<'_>, operands: Operands<'_>) -> Verdict {
        let next = if let [_, parent] = operands {
            *parent
        } else {
            let fields = Fields::of(operands, self.is_new);
            let (mut low, mut high) = (0, fields.len());
            while low < high {
                let middle = low.midpoint(high);
                match offset(view, fields.get(middle).1)?.value <= self.offset.value {
                    true => low = middle + 1,
                    false => high = middle,
                }
            }
            let none = if fields.len() == 0 {
                Violation::AccessTypeOffPath
            } else {
                Violation::OffsetBeforeFields
            };
            let (ty, start) = fields.get(low.checked_sub(1).ok_or(none)?);
            self.offset.value -= offset(view, start)?.value;
            ty
        };
        self.at = next.ok_or(Violation::FieldNotNode)?;
        Ok(())
    }
}

fn check_struct(view: View<'_>, operands: Operands<'_>, is_new: bool) -> Verdict {
    match is_new {
        true if !operands.len().is_multiple_of(3) => return Err(Violation::TypeLength),
        false if operands.len().is_multiple_of(2) => return Err(Violation::TypeLength),
        true => _ = offset(view, operands[1])?,
        false => _ = operands[0].and_then(|name| view.string(name)).ok_or(Violation::TypeName)?,
    }
    let mut previous = None::<Offset>;
    for field in Fields::of(operands, is_new).iter() {
        field[0].filter(|&ty| view[ty].is_node()).ok_or(Violation::FieldNotNode)?;
        let start = offset(view, field[1])?;
        field.get(2).map(|&size| offset(view, size)).transpose()?;
        match previous.replace(start) {
            Some(previous) if previous.bits != start.bits => return Err(Violation::OffsetWidth),
            Some(previous) if previous.value > start.value => return Err(Violation::FieldOrder),
            _ => {}
        }
    }
    Ok(())
}

fn check_flag(view: View<'_>, flag: Option<MetadataId>) -> Verdict {
    offset(view, flag)
        .ok()
        .filter(|flag| flag.value <= 1)
        .map(drop)
        .ok_or(Violation::ImmutabilityFlag)
}

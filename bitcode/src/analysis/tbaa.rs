//! Whether a tag of type-based alias analysis is valid.
//!
//! These are the rules of LLVM's verifier, after the upgrade that its reader gives old tags. Tags
//! that it lets through but then crashes on, or that its reader discards, are invalid here too.

use std::fmt;

use foldhash::{HashMap, HashSet};

use crate::ir::*;
use crate::limits;

/// The rule that a tag breaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "`Display` explains each")]
pub enum Violation {
    NotAnAccess,
    Empty,
    TagLength,
    TypeNotNode,
    NotConstant,
    ImmutabilityFlag,
    AccessTypeNotScalar,
    Cycle,
    TypeLength,
    TypeName,
    FieldNotNode,
    FieldOrder,
    OffsetWidth,
    OffsetInsideScalar,
    OffsetBeforeFields,
    AccessTypeOffPath,
    TooDeep,
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::NotAnAccess => {
                "only loads, stores, calls, va_arg and atomic updates may carry a tag"
            }
            Self::Empty => "the tag is empty, or no tuple",
            Self::TagLength => "the tag has the wrong number of operands for its format",
            Self::TypeNotNode => "the base type and the access type must be nodes",
            Self::NotConstant => "an offset or a size is no integer constant",
            Self::ImmutabilityFlag => "the immutability flag must be the constant 0 or 1",
            Self::AccessTypeNotScalar => "the access type is no valid scalar type",
            Self::Cycle => "the types form a cycle",
            Self::TypeLength => {
                "a type on the access path is neither a scalar nor a list of whole fields"
            }
            Self::TypeName => "a struct type's name is no string",
            Self::FieldNotNode => "a field's type is no node",
            Self::FieldOrder => "the offsets of a struct's fields decrease",
            Self::OffsetWidth => "the offsets differ in width",
            Self::OffsetInsideScalar => {
                "the offset is not zero where the path reaches a scalar or the access type"
            }
            Self::OffsetBeforeFields => "no field starts at or before the offset",
            Self::AccessTypeOffPath => "the path from the base type never meets the access type",
            Self::TooDeep => "the types are nested too deeply to check",
        })
    }
}

const FIRST_WITH_NEW_FORMAT: u32 = 6;

type Verdict<T = ()> = Result<T, Violation>;
type Operands<'a> = &'a [Option<MetadataId>];

/// An integer constant and its width.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Offset {
    value: u128,
    bits: u32,
}

/// Checks tags, and remembers what it has learnt about the nodes that they share.
#[derive(Default)]
pub struct TbaaChecker {
    module: Memory,
    function: Memory,
    /// The types on the current access path.
    visited: HashSet<MetadataId>,
}

#[derive(Default)]
struct Memory {
    tags: HashMap<MetadataId, Verdict>,
    scalars: HashMap<MetadataId, bool>,
    /// For types of the new format: whether their fields, and those of these, come to an end.
    finite: HashMap<MetadataId, bool>,
    /// By node and format.
    structs: HashMap<(MetadataId, bool), Verdict>,
}

impl TbaaChecker {
    /// Forgets the previous function's own nodes. Call it before the tags of each function.
    pub fn start_function(&mut self) {
        self.function = Memory::default();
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
        if let Some(&verdict) = self.memory(tag).tags.get(&tag) {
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
        self.memory(tag).tags.insert(tag, verdict);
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
        let tags = view.tuple(fields).unwrap_or_default().iter().skip(2).step_by(3);
        tags.filter(|tag| tag.is_some_and(|tag| view[tag].is_node()))
            .try_for_each(|&tag| self.check_tag(view, tag))
    }

    fn memory(&mut self, id: MetadataId) -> &mut Memory {
        if id.is_local() { &mut self.function } else { &mut self.module }
    }

    /// An old tag is its own access type, at offset zero.
    fn check_upgraded(&mut self, view: View<'_>, scalar: Operands<'_>) -> Verdict {
        let parent = scalar_parent(view, scalar).ok_or(Violation::AccessTypeNotScalar)?;
        if !self.is_root_or_scalar(view, parent) {
            return Err(Violation::AccessTypeNotScalar);
        }
        self.walk(
            view,
            Path { at: parent, access: None, offset: Offset { value: 0, bits: 64 }, is_new: false },
        )
    }

    fn check_struct_path(&mut self, view: View<'_>, tag: Operands<'_>) -> Verdict {
        let access = node(view, tag[1]);
        let release = view.module.producer().and_then(|producer| producer.llvm_major());
        let is_new = matches!(access, Some((_, [first, _, _, ..])) if node(view, *first).is_some())
            && release.is_none_or(|major| major >= FIRST_WITH_NEW_FORMAT);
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
        if !is_new && (is_root(access_operands) || !self.is_root_or_scalar(view, access)) {
            return Err(Violation::AccessTypeNotScalar);
        }
        self.walk(
            view,
            Path { at: base, access: Some(access), offset: offset(view, tag[2])?, is_new },
        )?;
        if is_new {
            check_parents(view, access).and_then(|()| self.check_fields(view, access))
        } else {
            Ok(())
        }
    }

    /// The optimiser searches all that a new-format access type contains, and overflows on a cycle.
    fn check_fields(&mut self, view: View<'_>, access: MetadataId) -> Verdict {
        // Each type is met twice: to be entered, and once its fields have passed.
        let mut pending = vec![(access, false)];
        while let Some((ty, has_passed)) = pending.pop() {
            let known = self.memory(ty).finite.get(&ty).copied();
            self.memory(ty).finite.insert(ty, has_passed || known == Some(true));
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
    fn walk(&mut self, view: View<'_>, mut path: Path) -> Verdict {
        self.visited.clear();
        loop {
            let operands = view.tuple(path.at).ok_or(Violation::TypeNotNode)?;
            if is_root(operands) {
                return if path.access.is_none() {
                    Ok(())
                } else {
                    Err(Violation::AccessTypeOffPath)
                };
            }
            if !self.visited.insert(path.at) {
                return Err(Violation::Cycle);
            }
            limits::CHAIN.check(self.visited.len()).map_err(|_| Violation::TooDeep)?;

            let is_scalar = self.is_root_or_scalar(view, path.at);
            match operands.len() {
                2 if is_scalar => {}
                2 => return Err(Violation::TypeLength),
                _ => self.check_struct(view, path.at, operands, path.is_new)?,
            }
            let is_access_type = path.access.take_if(|access| *access == path.at).is_some();
            if (is_scalar || is_access_type) && path.offset.value != 0 {
                return Err(Violation::OffsetInsideScalar);
            }
            let fields = Fields::of(operands, path.is_new);
            if fields.len() > 0 && offset(view, fields.get(0).1)?.bits != path.offset.bits {
                return Err(Violation::OffsetWidth);
            }
            if path.is_new && path.access.is_none() {
                return Ok(());
            }
            path.step(view, operands)?;
        }
    }

    fn check_struct(
        &mut self,
        view: View<'_>,
        id: MetadataId,
        operands: Operands<'_>,
        is_new: bool,
    ) -> Verdict {
        *self.memory(id).structs.entry((id, is_new)).or_insert_with(|| {
            match is_new {
                true if !operands.len().is_multiple_of(3) => return Err(Violation::TypeLength),
                false if operands.len().is_multiple_of(2) => return Err(Violation::TypeLength),
                true => _ = offset(view, operands[1])?,
                false => {
                    _ = operands[0].and_then(|name| view.string(name)).ok_or(Violation::TypeName)?
                }
            }
            let mut previous = None::<Offset>;
            for field in Fields::of(operands, is_new).iter() {
                field[0].filter(|&ty| view[ty].is_node()).ok_or(Violation::FieldNotNode)?;
                let start = offset(view, field[1])?;
                field.get(2).map(|&size| offset(view, size)).transpose()?;
                match previous.replace(start) {
                    Some(previous) if previous.bits != start.bits => {
                        return Err(Violation::OffsetWidth);
                    }
                    Some(previous) if previous.value > start.value => {
                        return Err(Violation::FieldOrder);
                    }
                    _ => {}
                }
            }
            Ok(())
        })
    }

    /// Whether a node's parents are scalars up to a root.
    fn is_root_or_scalar(&mut self, view: View<'_>, start: MetadataId) -> bool {
        let mut chain = Vec::new();
        let mut next = Some(start);
        let verdict = loop {
            let Some((id, operands)) = node(view, next) else { break false };
            if is_root(operands) {
                break true;
            }
            // A node counts as invalid while it is on the chain, which is how a cycle ends.
            if let Some(&known) = self.memory(id).scalars.get(&id) {
                break known;
            }
            self.memory(id).scalars.insert(id, false);
            chain.push(id);
            next = scalar_parent(view, operands);
        };
        chain.into_iter().for_each(|id| _ = self.memory(id).scalars.insert(id, verdict));
        verdict
    }
}

/// A place on the way from a tag's base type to a root.
struct Path {
    at: MetadataId,
    /// Until it has been met.
    access: Option<MetadataId>,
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

/// A struct type's fields: a type and an offset each, and in the new format a size.
#[derive(Clone, Copy)]
struct Fields<'a> {
    operands: Operands<'a>,
    width: usize,
}

impl<'a> Fields<'a> {
    fn of(ty: Operands<'a>, is_new: bool) -> Self {
        let (head, width) = if is_new { (3, 3) } else { (1, 2) };
        Self { operands: ty.get(head..).unwrap_or_default(), width }
    }

    fn len(self) -> usize {
        self.operands.len() / self.width
    }

    fn get(self, index: usize) -> (Option<MetadataId>, Option<MetadataId>) {
        (self.operands[index * self.width], self.operands[index * self.width + 1])
    }

    fn iter(self) -> impl Iterator<Item = Operands<'a>> {
        self.operands.chunks_exact(self.width)
    }
}

fn node(view: View<'_>, id: Option<MetadataId>) -> Option<(MetadataId, Operands<'_>)> {
    Some((id?, view.tuple(id?)?))
}

fn is_root(operands: Operands<'_>) -> bool {
    operands.len() < 2
}

/// The parent of `{name, parent}` or `{name, parent, 0}`.
fn scalar_parent(view: View<'_>, operands: Operands<'_>) -> Option<MetadataId> {
    let (name, parent) = match *operands {
        [name, parent] => (name, parent),
        [name, parent, zero] if offset(view, zero).is_ok_and(|zero| zero.value == 0) => {
            (name, parent)
        }
        _ => return None,
    };
    view.string(name?).and(parent)
}

/// The optimiser follows a new-format type's parents, and aborts on a cycle.
fn check_parents(view: View<'_>, mut ty: MetadataId) -> Verdict {
    let mut visited = HashSet::default();
    while visited.insert(ty) {
        limits::CHAIN.check(visited.len()).map_err(|_| Violation::TooDeep)?;
        match view.tuple(ty) {
            Some([parent, _, _, ..]) if let Some((parent, _)) = node(view, *parent) => ty = parent,
            Some(&[_, Some(parent), ..]) if view.tuple(parent).is_some() => ty = parent,
            _ => return Ok(()),
        }
    }
    Err(Violation::Cycle)
}

fn check_flag(view: View<'_>, flag: Option<MetadataId>) -> Verdict {
    offset(view, flag)
        .ok()
        .filter(|flag| flag.value <= 1)
        .map(drop)
        .ok_or(Violation::ImmutabilityFlag)
}

fn offset(view: View<'_>, id: Option<MetadataId>) -> Verdict<Offset> {
    let read = || {
        let constant = view.as_constant(view.wrapped(id?)?)?;
        let Type::Integer { bits } = view[constant.ty] else { return None };
        let value = match &constant.kind {
            ConstantKind::WideInteger(words) if words.len() <= 2 => {
                words.iter().rev().fold(0, |high, &word| high << 64 | u128::from(word as u64))
            }
            _ => constant.as_i64()? as u128 & u128::MAX >> 128u32.saturating_sub(bits),
        };
        Some(Offset { value, bits })
    };
    read().ok_or(Violation::NotConstant)
}

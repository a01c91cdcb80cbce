//! Values on their way across a call, in either direction.

use bitsmith_bitcode::ir::{CallingConvention, Global, Type, TypeId};
use smallvec::SmallVec;

use super::vectors::Form;
use crate::error::{invalid, unsupported};
use crate::lir::{Class, ExtendedSource, Move, Operand, Precision, Width};
use crate::lower::Lowering;
use crate::lower::values::{Format, Scalar, Shape, Val};
use crate::module::{Extension, Passing};
use crate::target::{Piece, PieceKind, Placement};
use crate::{Result, limits};

pub type Pieces = SmallVec<[Piece; 8]>;

/// The parts of all the values of a call, in the order of their pieces.
pub type Cargo = SmallVec<[Operand; 8]>;

#[inline(always)]
pub fn push_piece(pieces: &mut Pieces, kind: PieceKind) {
    pieces.push(Piece { kind, place: Placement::Stack(0) });
}

/// The words of an `i128` stay together only if it is a whole argument.
#[inline]
pub fn push_scalar(pieces: &mut Pieces, scalar: Scalar, is_whole: bool) {
    match scalar {
        Scalar::Integer(128) if is_whole => push_piece(pieces, PieceKind::WordPair),
        Scalar::Integer(bits) => {
            (0..bits.div_ceil(64)).for_each(|_| push_piece(pieces, PieceKind::Word))
        }
        Scalar::Float(Format::Extended) => push_piece(pieces, PieceKind::Extended),
        Scalar::Float(format) => {
            push_piece(pieces, PieceKind::Float(Width::within(format.bits() / 8)))
        }
    }
}

impl PieceKind {
    /// The class of each of its parts, and the width of each on the stack.
    #[inline]
    pub(super) fn parts(self) -> &'static [(Class, Width)] {
        match self {
            Self::Word | Self::Memory { .. } => &[(Class::Word, Width::W64)],
            Self::WordPair => &[(Class::Word, Width::W64); 2],
            Self::Extended => &[(Class::Word, Width::W64), (Class::Word, Width::W16)],
            Self::Float(Width::W8 | Width::W16) => &[(Class::Word, Width::W16)],
            Self::Float(Width::W32) => &[(Class::Vector, Width::W32)],
            Self::Float(Width::W64) => &[(Class::Vector, Width::W64)],
            Self::Float(Width::W128) | Self::Vector => &[(Class::Vector, Width::W128)],
        }
    }

    fn extended_source(self) -> ExtendedSource {
        match self {
            Self::Float(Width::W32) => ExtendedSource::Float(Precision::Single),
            Self::Float(_) => ExtendedSource::Float(Precision::Double),
            _ => ExtendedSource::Extended,
        }
    }
}

/// Who compiles the other side of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Peer {
    /// This compiler, so any way of passing a value will do.
    Ours,
    Unknown,
}

impl Peer {
    /// The optimiser gives a local function the fast convention only if it sees every call.
    pub fn of(function: Option<&Global>, convention: CallingConvention) -> Self {
        let is_local = function.is_some_and(|function| function.linkage.is_local());
        if is_local && convention == CallingConvention::FAST { Self::Ours } else { Self::Unknown }
    }
}

impl Lowering<'_> {
    /// Adds the pieces of a value that is passed as it is.
    #[inline]
    pub(super) fn push_shape(
        &mut self,
        pieces: &mut Pieces,
        shape: Shape,
        peer: Peer,
    ) -> Result<()> {
        if let Shape::Scalar(scalar) = shape {
            push_scalar(pieces, scalar, true);
            return Ok(());
        }
        let has_wide_vectors = self.attributes.features.has_wide_vectors && peer == Peer::Unknown;
        self.for_each_leaf(shape, |_, leaf, _| {
            match (leaf, Form::of(leaf)) {
                (Shape::Scalar(lane) | Shape::Vector { lane, length: 1 }, _) => {
                    push_scalar(pieces, lane, false)
                }
                (_, Form::Widened(_)) => push_piece(pieces, PieceKind::Vector),
                (Shape::Vector { lane, length }, _) if leaf.packed_lane().is_none() => {
                    if peer == Peer::Unknown {
                        unsupported!("passing a vector with lanes of this width");
                    }
                    (0..length).for_each(|_| push_scalar(pieces, lane, false))
                }
                _ if leaf.bits() > 128 && has_wide_vectors => {
                    unsupported!("passing a vector of {} bits on this processor", leaf.bits())
                }
                (_, Form::Scattered { lane, length }) => {
                    (0..length).for_each(|_| push_scalar(pieces, lane, false))
                }
                (_, Form::Kept) => {
                    (0..leaf.part_count()).for_each(|_| push_piece(pieces, PieceKind::Vector))
                }
            }
            Ok(())
        })
    }

    /// The piece for a `byval` pointer of this type.
    pub(super) fn copied_piece(
        &self,
        passing: &Passing,
        pointer: Option<TypeId>,
    ) -> Result<PieceKind> {
        let pointee = match (passing.by_value, pointer.map(|pointer| &self.function.types[pointer]))
        {
            (Some(Some(pointee)), Some(Type::Pointer { .. } | Type::TypedPointer { .. }))
            | (_, Some(&Type::TypedPointer { pointee, .. })) => pointee,
            _ => invalid!("a byval argument points to no known type"),
        };
        let layout = self.context.layout(pointee)?;
        let align = passing.align.unwrap_or(layout.align);
        if layout.size > limits::FRAME_BYTES
            || align > limits::ALIGNMENT
            || !align.is_power_of_two()
        {
            unsupported!("an argument of {} bytes, aligned to {align}", layout.size);
        }
        Ok(PieceKind::Memory { size: layout.size as u32, align: align as u32 })
    }

    /// Widens a narrow integer as its attributes promise.
    #[inline]
    pub(super) fn extend_for_call(&mut self, value: Val, extension: Option<Extension>) -> Val {
        match (value.shape, extension) {
            (Shape::Scalar(Scalar::Integer(bits)), Some(extension)) if bits != 32 => {
                let words = self.clean_words(value, extension == Extension::Sign);
                self.assemble(value.shape, &words)
            }
            _ => value,
        }
    }

    /// Puts pieces on the stack at `area`, and adds the moves for the others to the pool.
    /// Gives the index of the first move.
    #[inline]
    pub(super) fn send(&mut self, pieces: &[Piece], cargo: &[Operand], area: Operand) -> usize {
        if pieces.iter().any(|piece| !matches!(piece.place, Placement::Register(_))) {
            self.send_through_memory(pieces, cargo, area);
        }
        let (first, mut position) = (self.code.moves.len(), 0);
        for piece in pieces {
            let mut send =
                |register, from| self.code.moves.push(Move { to: Operand::Fixed(register), from });
            match piece.place {
                Placement::Register(register) => send(register, cargo[position]),
                Placement::RegisterPair(low, high) => {
                    send(low, cargo[position]);
                    send(high, cargo[position + 1]);
                }
                Placement::Stack(_) | Placement::ExtendedStack => {}
            }
            position += piece.kind.parts().len();
        }
        first
    }

    /// Goes backwards, so that the first piece ends on top of the x87's stack.
    fn send_through_memory(&mut self, pieces: &[Piece], cargo: &[Operand], area: Operand) {
        let mut end = cargo.len();
        for piece in pieces.iter().rev() {
            let layout = piece.kind.parts();
            let parts = &cargo[end - layout.len()..end];
            end -= layout.len();
            match (piece.place, piece.kind) {
                (Placement::Stack(offset), PieceKind::Memory { size, .. }) => {
                    let to = self.code.offset(area, offset.into());
                    self.copy_memory("memcpy", to, parts[0], Operand::Immediate(size as i32));
                }
                (Placement::Stack(offset), _) => {
                    for ((index, &(_, width)), &part) in (0..).zip(layout).zip(parts) {
                        self.code.store(width, area, offset.wrapping_add(8 * index), part);
                    }
                }
                (Placement::ExtendedStack, kind) => {
                    self.push_extended(kind.extended_source(), parts)
                }
                _ => {}
            }
        }
    }

    /// Takes pieces from where they arrive, along with the moves in the pool from `first_move` on.
    #[inline]
    pub(super) fn receive(&mut self, pieces: &[Piece], first_move: usize) -> Cargo {
        let mut cargo = Cargo::new();
        let mut are_in_registers = true;
        for piece in pieces {
            let layout = piece.kind.parts();
            let mut take = |register| {
                let variable = self.code.new_variable(layout[0].0);
                self.code.moves.push(Move { to: variable, from: Operand::Fixed(register) });
                cargo.push(variable);
            };
            match piece.place {
                Placement::Register(register) => take(register),
                Placement::RegisterPair(low, high) => [low, high].into_iter().for_each(take),
                Placement::Stack(_) | Placement::ExtendedStack => {
                    are_in_registers = false;
                    cargo.extend(layout.iter().map(|_| Operand::ZERO));
                }
            }
        }
        self.code.perform_moves(first_move);
        if !are_in_registers {
            self.receive_through_memory(pieces, &mut cargo);
        }
        cargo
    }

    fn receive_through_memory(&mut self, pieces: &[Piece], mut cargo: &mut [Operand]) {
        for piece in pieces {
            let layout = piece.kind.parts();
            let parts = cargo.split_off_mut(..layout.len()).unwrap_or_default();
            match (piece.place, piece.kind) {
                (Placement::Stack(offset), PieceKind::Memory { .. }) => {
                    parts[0] = self.code.offset(Operand::Incoming, offset.into());
                }
                (Placement::Stack(offset), _) => {
                    for ((index, &(class, width)), part) in (0..).zip(layout).zip(parts) {
                        *part = self.code.load(
                            class,
                            width,
                            Operand::Incoming,
                            offset.wrapping_add(8 * index),
                        );
                    }
                }
                (Placement::ExtendedStack, kind) => {
                    parts.copy_from_slice(&self.pop_extended(kind.extended_source()))
                }
                _ => {}
            }
        }
    }
}

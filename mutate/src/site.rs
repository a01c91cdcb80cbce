//! What a strategy works on, and the random choices that all strategies share.

use bitsmith_bitcode::analysis::Dominators;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{FunctionEditor, Module, Release};
use fastrand::Rng;

use crate::constants::{self, is_plain};
use crate::error::{Miss, Outcome, applies_if};
use crate::operands::{arguments, free_operands};

/// Random choices that can come up empty.
pub(crate) trait Choose {
    /// One of the candidates, each as likely as any other.
    fn pick<T>(&mut self, candidates: impl IntoIterator<Item = T>) -> Outcome<T>;
    /// True once in so many times.
    fn one_in(&mut self, times: u32) -> bool;
}

impl Choose for Rng {
    fn pick<T>(&mut self, candidates: impl IntoIterator<Item = T>) -> Outcome<T> {
        self.choice(Vec::from_iter(candidates)).ok_or(Miss::Inapplicable)
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.u32(..times) == 0
    }
}

/// A module that is being mutated.
pub(crate) struct Subject<'a> {
    pub module: &'a mut Module,
    /// The only function whose body is edited, so that the steps of a mutant build on each other.
    pub focus: Option<GlobalId>,
    /// Where spliced code comes from.
    pub donor: &'a Module,
    pub rng: &'a mut Rng,
    pub release: Release,
}

/// The body in focus, open for editing.
pub(crate) struct Site<'s, 'a> {
    pub editor: &'s mut FunctionEditor<'a>,
    pub types: &'a Types,
    pub donor: &'s Module,
    pub rng: &'s mut Rng,
    pub release: Release,
}

/// A place for new code, and the values of plain types that it can use.
pub(crate) struct Gap {
    pub before: InstructionId,
    pub values: Vec<(Value, TypeId)>,
}

impl Subject<'_> {
    pub fn function(&self) -> Outcome<FunctionView<'_>> {
        self.module.body(self.focus.ok_or(Miss::Inapplicable)?)?.ok_or(Miss::Inapplicable)
    }

    pub fn edit(&mut self, edit: impl FnOnce(&mut Site<'_, '_>) -> Outcome) -> Outcome {
        let Self { module, focus, donor, rng, release } = self;
        let outcome = module.edit_body(focus.ok_or(Miss::Inapplicable)?, |editor| {
            let types = editor.module().types;
            let outcome = edit(&mut Site { editor, types, donor, rng, release: *release });
            outcome.map_err(|miss| if editor.is_edited() { Miss::Spoiled } else { miss })
        });
        outcome?.ok_or(Miss::Inapplicable)
    }
}

impl Gap {
    pub fn position(&self) -> Position {
        Position::Before(self.before)
    }
}

impl Site<'_, '_> {
    /// An instruction that passes a test.
    pub fn instruction(
        &mut self,
        is_wanted: impl Fn(View<'_>, &Op) -> bool,
    ) -> Outcome<InstructionId> {
        let function = self.editor.view();
        self.rng
            .pick(function.body.instructions().filter(|&id| is_wanted(*function, &function[id].op)))
    }

    /// Changes an instruction that passes a test. It keeps its type and its attachments.
    pub fn alter(
        &mut self,
        is_wanted: impl Fn(View<'_>, &Op) -> bool,
        change: impl FnOnce(&mut Self, InstructionId, &mut Op) -> Outcome,
    ) -> Outcome {
        let id = self.instruction(is_wanted)?;
        let mut op = self.editor.body()[id].op.clone();
        change(self, id, &mut op)?;
        applies_if(op != self.editor.body()[id].op)?;
        self.editor.body_mut()[id].op = op;
        Ok(())
    }

    /// Whether a value is a floating-point number, or a vector of them.
    pub fn is_float(&self, value: Value) -> bool {
        self.editor.type_of(value).is_ok_and(|ty| self.types[self.types.scalar(ty)].is_float())
    }

    /// A random place where any instruction may go.
    pub fn gap(&mut self) -> Outcome<Gap> {
        let before = self.instruction(|_, op| !op.leads_its_block())?;
        Ok(self.gap_before(before))
    }

    pub fn gap_before(&self, before: InstructionId) -> Gap {
        let function = self.editor.view();
        let (body, tree) = (function.body, Dominators::new(function.body));
        let block = body.block_of(before);
        let earlier = std::iter::successors(body.previous(before), |&id| body.previous(id));
        let above = std::iter::successors(tree.immediate_dominator(block), |&block| {
            tree.immediate_dominator(block)
        });
        let above = above.flat_map(|block| body.instructions_of(block));
        let results = earlier
            .chain(above.filter(|&id| tree.is_available_at(body, id, before)))
            .filter_map(|id| Some((id.into(), body[id].ty?)));
        let values = results.chain(arguments(function));
        Gap { before, values: values.filter(|&(_, ty)| is_plain(self.types, ty)).collect() }
    }

    /// A value of the gap whose type passes a test.
    pub fn existing(
        &mut self,
        gap: &Gap,
        is_wanted: impl Fn(&Type) -> bool,
    ) -> Outcome<(Value, TypeId)> {
        self.rng.pick(gap.values.iter().copied().filter(|&(_, ty)| is_wanted(&self.types[ty])))
    }

    /// A value of a plain type: mostly one of the gap's, or else a constant.
    pub fn value(&mut self, gap: &Gap, ty: TypeId) -> Value {
        match self.rng.pick(gap.values.iter().filter(|&&(_, own)| own == ty)) {
            Ok(&(value, _)) if !self.rng.one_in(4) => value,
            _ => self.constant(ty),
        }
    }

    /// An interesting constant of a plain type.
    pub fn constant(&mut self, ty: TypeId) -> Value {
        const MOST_LANES: u32 = 64;
        let kind = match self.types[ty] {
            Type::Vector { length: length @ ..=MOST_LANES, element, scalable: false } => {
                let splat = self.rng.bool().then(|| self.constant(element));
                let lanes = (0..length).map(|_| splat.unwrap_or_else(|| self.constant(element)));
                ConstantKind::Aggregate(lanes.collect())
            }
            ref other => constants::interesting(self.rng, self.release, other),
        };
        self.editor.constant(ty, kind)
    }

    /// A number type of the kind that code generators have to legalise.
    pub fn number_type(&mut self) -> Outcome<TypeId> {
        let ty = match self.rng.u8(..8) {
            0 => self.rng.pick([Type::Float, Type::Double])?,
            1 => Type::Integer { bits: self.rng.u32(1..=130) },
            _ => Type::Integer { bits: self.rng.pick([1, 8, 16, 32, 64, 128])? },
        };
        Ok(self.types.intern(ty))
    }

    /// Gives a new value a user behind its gap, so that the optimiser cannot just delete it.
    pub fn sink(&mut self, gap: &Gap, value: Value) -> Outcome {
        let ty = self.editor.type_of(value)?;
        let function = self.editor.view();
        let fits = |operand: &&mut Value| function.type_of(**operand) == Some(ty);
        let later = std::iter::successors(Some(gap.before), |&id| function.body.next(id));
        let mut users = later.map(|id| (id, function[id].op.clone()));
        let rewired = users.find_map(|(id, mut op)| {
            *self.rng.pick(free_operands(*function, &mut op).into_iter().filter(fits)).ok()? =
                value;
            Some((id, op))
        });
        match rewired {
            Some((id, op)) => self.editor.body_mut()[id].op = op,
            None => {
                let pointer = self.pointer(gap, ty)?;
                self.editor.at(gap.position()).store(value, pointer)?;
            }
        }
        Ok(())
    }

    /// A pointer of the gap as one to `pointee`, or else a new place on the stack.
    pub fn pointer(&mut self, gap: &Gap, pointee: TypeId) -> Outcome<Value> {
        const STACK_ALIGNMENT: u64 = 16;
        let Ok((pointer, ty)) = self.existing(gap, |ty| ty.address_space().is_some()) else {
            let entry = self.editor.body().entry().ok_or(Miss::Inapplicable)?;
            let align = Align::from_bytes(STACK_ALIGNMENT).ok_or(Miss::Inapplicable)?;
            return Ok(self.editor.at(Position::Start(entry)).alloca(pointee, align)?);
        };
        let wanted = self.types.pointer_to(pointee, self.types[ty].address_space().unwrap_or(0));
        Ok(self.editor.at(gap.position()).coerce(pointer, wanted)?)
    }

    /// Inserts an operation into a gap.
    pub fn insert(&mut self, gap: &Gap, op: Op) -> Outcome<Value> {
        Ok(self.editor.at(gap.position()).insert(op)?.into())
    }
}

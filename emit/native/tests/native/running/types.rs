//! Scalar and vector types, with values at their edges.

use std::fmt;

use fastrand::Rng;

/// A floating-point type: its name, its width and that of its exponent.
#[derive(Clone, Copy, PartialEq)]
pub struct Format(pub &'static str, pub u32, u32);

pub const HALF: Format = Format("half", 16, 5);
pub const BFLOAT: Format = Format("bfloat", 16, 8);
pub const FLOAT: Format = Format("float", 32, 8);
pub const DOUBLE: Format = Format("double", 64, 11);
pub const EXTENDED: Format = Format("x86_fp80", 80, 15);
pub const QUAD: Format = Format("fp128", 128, 15);

#[derive(Clone, Copy, PartialEq)]
pub struct Ty {
    pub bits: u32,
    pub format: Option<Format>,
    /// Zero for a scalar.
    pub lanes: u32,
}

pub const fn int(bits: u32) -> Ty {
    Ty { bits, format: None, lanes: 0 }
}

pub const fn float(format: Format) -> Ty {
    Ty { bits: format.1, format: Some(format), lanes: 0 }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.format) {
            (0, None) => write!(out, "i{}", self.bits),
            (0, Some(format)) => out.write_str(format.0),
            (lanes, _) => write!(out, "<{lanes} x {}>", self.times(0)),
        }
    }
}

impl Ty {
    pub const fn times(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    /// Integers of this width, as many as it has lanes.
    pub fn with_bits(self, bits: u32) -> Self {
        int(bits).times(self.lanes)
    }

    /// The type in which it is kept in memory. A lane of an odd width has junk above it there.
    pub fn stored(self) -> Self {
        if self.format.is_some() {
            self
        } else {
            self.with_bits(self.bits.next_power_of_two().max(8))
        }
    }

    /// How the name of an intrinsic spells it.
    pub fn suffix(self) -> String {
        let letter = match self.format {
            None => "i",
            Some(BFLOAT) => "bf",
            Some(_) => "f",
        };
        let lanes = if self.lanes == 0 { String::new() } else { format!("v{}", self.lanes) };
        format!("{lanes}{letter}{}", self.bits)
    }

    /// A constant with this text in every lane.
    pub fn splat(self, lane: impl fmt::Display) -> String {
        match self.lanes {
            0 => lane.to_string(),
            lanes => format!(
                "<{}>",
                vec![format!("{} {lane}", self.times(0)); lanes as usize].join(", ")
            ),
        }
    }

    /// The bytes of a value as it is stored.
    pub fn sample(self, rng: &mut Rng) -> Vec<u8> {
        let mut bytes = Vec::new();
        for _ in 0..self.lanes.max(1) {
            let mut bits = match self.format {
                None => integer_bits(self.bits, rng),
                Some(format) => float_bits(format, rng),
            };
            bits.resize_with(self.stored().bits as usize, || rng.bool());
            bytes.extend(
                bits.chunks(8)
                    .map(|byte| byte.iter().rev().fold(0, |sum, &bit| sum << 1 | u8::from(bit))),
            );
        }
        bytes
    }
}

/// Runs of equal bits, which is what carries, limits and roundings turn on.
/// The lowest bit is first.
fn integer_bits(width: u32, rng: &mut Rng) -> Vec<bool> {
    let (low, high, noise) = (rng.bool(), rng.bool(), rng.u8(..4) == 0);
    let edges = [0, 1, 2, width - 1, width / 2, 64, rng.u32(..width), rng.u32(..width)];
    let (edge, lone) = (rng.choice(edges).unwrap_or(0), rng.u32(..4 * width));
    let mut run_bit = |bit| match (bit >= edge, noise) {
        (true, _) => high,
        (false, true) => rng.bool(),
        (false, false) => low,
    };
    (0..width).map(|bit| run_bit(bit) ^ (bit == lone)).collect()
}

fn float_bits(format @ Format(_, width, exponent_width): Format, rng: &mut Rng) -> Vec<bool> {
    let (top, bias) = ((1 << exponent_width) - 1, (1u32 << (exponent_width - 1)) - 1);
    let near_integers = [0, 1, 7, 8, 15, 31, 32, 62, 63, 64, 126, 127].map(|power| bias + power);
    let exponents = [
        0,
        1,
        top,
        top - 1,
        bias - 1,
        bias,
        bias + rng.u32(..12),
        rng.u32(..top),
        near_integers[rng.usize(..12)],
    ];
    let exponent = exponents[rng.usize(..exponents.len())].min(top);
    let mut bits = integer_bits(width - 1 - exponent_width - u32::from(format == EXTENDED), rng);
    // What becomes of a signalling NaN is not specified.
    if exponent == top && bits.contains(&true) {
        *bits.last_mut().unwrap() = true;
    }
    bits.extend((format == EXTENDED).then_some(exponent != 0));
    bits.extend((0..exponent_width).map(|bit| exponent >> bit & 1 == 1));
    bits.push(rng.bool());
    bits
}

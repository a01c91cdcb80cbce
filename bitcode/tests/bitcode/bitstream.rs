//! Whatever is written, in whichever abbreviations, is what is read.

use bitsmith_bitcode::Error;
use bitsmith_bitcode::bitstream::{
    Abbreviation, BitWriter, BlockStyle, Event, Scalar, Span, TOP_LEVEL_WIDTH, Tail, walk,
};

use fastrand::Rng;

use crate::support::{Block, Item, Record};

const SEEDS: u64 = 300;
/// Few enough that several abbreviations compete for each code.
const CODES: u32 = 6;

/// Every width is as likely as any other.
fn number(rng: &mut Rng) -> u64 {
    rng.u64(..) >> rng.u32(..64)
}

fn scalar(rng: &mut Rng, may_be_literal: bool) -> Scalar {
    match rng.u8(..3 + u8::from(may_be_literal)) {
        0 => Scalar::Fixed(rng.u32(1..=32)),
        1 => Scalar::Vbr(rng.u32(2..=32)),
        2 => Scalar::Char6,
        _ => Scalar::Literal(number(rng)),
    }
}

fn abbreviation(rng: &mut Rng) -> Abbreviation {
    let operands: Vec<_> = (0..rng.usize(..8)).map(|_| scalar(rng, true)).collect();
    let tail = match rng.u8(..4) {
        0 => Tail::Blob,
        1 => Tail::None,
        _ => Tail::Array(scalar(rng, false)),
    };
    let code = match rng.u8(..5) {
        0 => Scalar::Fixed(3),
        _ => Scalar::Literal(rng.u32(..CODES).into()),
    };
    Abbreviation::with_code(code, &operands, tail)
}

fn value_of(rng: &mut Rng, scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Literal(value) => value,
        Scalar::Fixed(width) => rng.u64(..1 << width),
        Scalar::Vbr(_) => number(rng),
        Scalar::Char6 => rng.alphanumeric().into(),
    }
}

/// A record that the abbreviation holds, or now and then just fails to.
fn record_for(rng: &mut Rng, abbreviation: &Abbreviation) -> Record {
    let mut record = Record::new(value_of(rng, abbreviation.code()) as u32, &[]);
    record.operands.extend(abbreviation.operands().map(|scalar| value_of(rng, scalar)));
    match abbreviation.tail() {
        Tail::None => {}
        Tail::Array(element) => {
            record.operands.extend((0..rng.usize(..40)).map(|_| value_of(rng, element)));
        }
        Tail::Blob => record.blob = Some((0..rng.usize(..20)).map(|_| rng.u8(..)).collect()),
    }
    if record.blob.is_none() && rng.u8(..4) == 0 {
        record.operands.insert(rng.usize(..=record.operands.len()), number(rng));
    }
    record
}

/// Writes a random block, and gives what it holds.
fn write_block(rng: &mut Rng, bits: &mut BitWriter, outer_width: u32, depth: u32) -> Block {
    let abbreviations: Vec<_> = (0..rng.usize(1..8)).map(|_| abbreviation(rng)).collect();
    let mut block = Block { id: rng.u32(8..300), items: Vec::new() };
    let style =
        BlockStyle::new(block.id, &[], abbreviations.clone()).at_least_width(rng.u32(2..12));
    let mut writer = bits.enter_within(outer_width, &style);
    for _ in 0..rng.usize(..20) {
        block.items.push(if depth > 0 && rng.u8(..10) == 0 {
            Item::Block(write_block(rng, writer.bits(), style.width(), depth - 1))
        } else {
            let shape = rng.choice(&abbreviations).unwrap();
            let record = record_for(rng, shape);
            record.write(&mut writer);
            Item::Record(record)
        });
    }
    writer.finish();
    block
}

fn random_stream(seed: u64) -> (Block, Vec<u8>) {
    let mut bits = BitWriter::default();
    let block = write_block(&mut Rng::with_seed(seed), &mut bits, TOP_LEVEL_WIDTH, 3);
    (block, bits.into_bytes())
}

fn read(bytes: &[u8]) -> Block {
    Block::read(bytes, &Span::top_level(bytes, 0).unwrap()).unwrap()
}

#[test]
fn random_blocks_round_trip() {
    for seed in 0..SEEDS {
        let (block, bytes) = random_stream(seed);
        assert_eq!(read(&bytes), block, "seed {seed}");
    }
}

#[test]
fn a_copied_block_reads_the_same_at_any_bit() {
    for seed in 0..SEEDS {
        let (inner, source) = random_stream(seed);
        let span = Span::top_level(&source, 0).unwrap();
        let padding = Record::new(1, &vec![0; seed as usize % 16]);

        let (mut bits, style) = (BitWriter::default(), BlockStyle::new(8, &[], []));
        let mut outer = bits.enter(&style);
        padding.write(&mut outer);
        outer.copy_block(&source.into(), &span);
        outer.finish();
        let items = [Item::Record(padding), Item::Block(inner)];
        assert_eq!(read(&bits.into_bytes()).items, items, "seed {seed}");
    }
}

#[test]
fn a_cut_stream_is_an_error() {
    for seed in 0..SEEDS {
        let (_, bytes) = random_stream(seed);
        let cut = &bytes[..Rng::with_seed(seed).usize(..bytes.len())];
        let visit = &mut |_: Event<'_>| Ok::<_, Error>(());
        let outcome = Span::top_level(cut, 0).and_then(|span| walk(cut, &span, visit));
        assert!(outcome.is_err(), "seed {seed}");
    }
}

/// A reader and a writer could agree on a mistake, so this is worked out from LLVM's manual.
#[test]
fn bits_are_packed_from_the_lowest() {
    let mut bits = BitWriter::default();
    bits.vbr(30, 4);
    bits.fixed(0b101, 3);
    bits.align_to_word();
    assert_eq!(bits.into_bytes(), [0b0011_1110, 0b101, 0, 0]);
}

use super::Scalar::*;
use super::read::{Block, BlockInfo, Entry, Record, Span, StreamError};
use super::write::{BitWriter, BlockForm};
use super::{Abbrev, BLOCK_INFO, Tail, from_signed, to_signed};

type Records = Vec<(u32, Vec<u64>, Vec<u8>)>;

/// The records of the blocks inside the first one.
fn read(bytes: &[u8]) -> Result<Records, StreamError> {
    let mut info = BlockInfo::default();
    let mut record = Record::default();
    let mut records = Vec::new();
    let mut outer = Block::open(bytes, Span::at_top_level(bytes, 0)?, &info);
    while let Entry::Block(span) = outer.next(&mut record)? {
        if span.id == BLOCK_INFO {
            info = BlockInfo::read(bytes, span, &mut record)?;
            continue;
        }
        let mut inner = Block::open(bytes, span, &info);
        while let Entry::Record = inner.next(&mut record)? {
            records.push((record.code, record.operands.clone(), record.blob.to_vec()));
        }
    }
    Ok(records)
}

fn write(abbrevs: &[Abbrev], shared: bool, records: &Records) -> Vec<u8> {
    let outer = BlockForm::new(8, []);
    let inner = BlockForm::new(9, abbrevs.iter().cloned());
    let inner = if shared { inner.shared() } else { inner };
    let mut bits = BitWriter::default();
    let mut outer = bits.block(&outer);
    if shared {
        outer.block_info(&[&inner]);
    }
    let mut inner = outer.block(&inner);
    for (code, operands, blob) in records {
        if blob.is_empty() { inner.record(*code, operands) } else { inner.blob_record(*code, operands, [&blob[..]]) }
    }
    drop(inner);
    drop(outer);
    bits.finish()
}

#[test]
fn records_come_back_with_or_without_an_abbreviation() {
    let abbrevs = [
        Abbrev::new(1, &[Literal(7), Fixed(3), Vbr(4)], Tail::None),
        Abbrev::new(1, &[Fixed(32)], Tail::Array(Char6)),
        Abbrev::new(2, &[Vbr(32)], Tail::Blob),
    ];
    let numbers: Vec<u64> = (0..64).flat_map(|bit| [1 << bit, u64::MAX >> bit]).collect();
    let mut records: Records = numbers.iter().map(|&number| (1, vec![7, number % 9, number], vec![])).collect();
    records.push((1, vec![u32::MAX.into(), b'a'.into(), b'_'.into()], vec![]));
    records.push((1, vec![0, b'a'.into(), b'-'.into()], vec![]));
    records.push((2, vec![u64::MAX], b"bytes".to_vec()));
    records.push((900, numbers, vec![]));
    for shared in [false, true] {
        assert_eq!(read(&write(&abbrevs, shared, &records)), Ok(records.clone()));
    }
}

#[test]
fn an_abbreviation_cannot_stand_for_unbounded_work() {
    let many = Abbrev::new(1, &[Literal(0); 40], Tail::None);
    assert_eq!(read(&write(&[many], false, &vec![])), Err(StreamError::BadAbbrev));
    let free = Abbrev::new(1, &[], Tail::Array(Literal(0)));
    assert_eq!(read(&write(&[free], false, &vec![(1, vec![0; 9], vec![])])), Err(StreamError::BadAbbrev));
}

#[test]
fn the_sign_is_the_lowest_bit() {
    for (number, operand) in [(0, 0), (1, 2), (-1, 3), (i64::MAX, u64::MAX - 1), (i64::MIN, 1)] {
        assert_eq!((from_signed(number), to_signed(operand)), (operand, number));
    }
}

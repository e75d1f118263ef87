//! The format of cache files and modules: a digest of the rest, then fields that each start with
//! their length.

pub fn join<'a>(fields: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut record = vec![0; 16];
    for field in fields {
        record.extend((field.len() as u64).to_le_bytes());
        record.extend(field);
    }
    let sum = md5::compute(&record[16..]).0;
    record[..16].copy_from_slice(&sum);
    record
}

/// `None` if the record is damaged.
pub fn split(record: &[u8]) -> Option<Vec<&[u8]>> {
    let (sum, mut rest) = record.split_first_chunk::<16>()?;
    if *sum != md5::compute(rest).0 {
        return None;
    }
    let mut fields = Vec::new();
    while let Some((length, after)) = rest.split_first_chunk() {
        let (field, after) = after.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        fields.push(field);
        rest = after;
    }
    Some(fields)
}

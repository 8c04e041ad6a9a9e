//! A store's contents as one run of bytes, which is quick to make, to compare and to put in the journal.
//!
//! Each key is followed by its value. Each of those is a tag and its bytes, and a table's entries run up to `END`.

use super::{MAX_BYTES, MAX_DEPTH, MAX_VALUES, StoreError, Table, Value};

const FALSE: u8 = 0;
const TRUE: u8 = 1;
const INTEGER: u8 = 2;
const FLOAT: u8 = 3;
const STRING: u8 = 4;
const TABLE: u8 = 5;
const END: u8 = 6;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Snapshot {
    pub(super) bytes: Vec<u8>,
    /// How many keys and values have been put in it.
    parts: usize,
}

impl Snapshot {
    /// An empty one with room for as much as `earlier` holds.
    pub fn sized_like(earlier: &Snapshot) -> Snapshot {
        Snapshot { bytes: Vec::with_capacity(earlier.bytes.len()), parts: 0 }
    }

    pub(super) fn from_bytes(bytes: Vec<u8>) -> Snapshot {
        Snapshot { bytes, parts: 0 }
    }

    #[inline]
    fn put(&mut self, tag: u8, bytes: &[u8]) {
        self.parts += 1;
        self.bytes.push(tag);
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub fn boolean(&mut self, value: bool) {
        self.put(if value { TRUE } else { FALSE }, &[]);
    }

    #[inline]
    pub fn integer(&mut self, value: i64) {
        self.put(INTEGER, &value.to_le_bytes());
    }

    #[inline]
    pub fn float(&mut self, value: f64) {
        self.put(FLOAT, &value.to_le_bytes());
    }

    /// A string that would not fit is cut, which leaves the snapshot [too large](Snapshot::is_too_large).
    #[inline]
    pub fn string(&mut self, bytes: &[u8]) {
        let bytes = &bytes[..bytes.len().min(MAX_BYTES.saturating_sub(self.bytes.len()))];
        self.put(STRING, &(bytes.len() as u32).to_le_bytes());
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub fn begin_table(&mut self) {
        self.put(TABLE, &[]);
    }

    /// Ends a table, or the store itself.
    #[inline]
    pub fn end_table(&mut self) {
        self.bytes.push(END);
    }

    #[inline]
    pub fn is_too_large(&self) -> bool {
        self.parts > 2 * MAX_VALUES || self.bytes.len() > MAX_BYTES
    }

    /// Says what the limits on size are.
    pub fn too_large() -> String {
        format!("it has over {MAX_VALUES} values, or over {} MiB", MAX_BYTES >> 20)
    }

    pub fn of(data: &Table) -> Result<Snapshot, StoreError> {
        let mut snapshot = Snapshot::default();
        snapshot.put_entries(data, 1).map_err(StoreError::Unsavable)?;
        Ok(snapshot)
    }

    fn put_entries(&mut self, table: &Table, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(format!("it nests over {MAX_DEPTH} deep"));
        }
        for (key, value) in &table.entries {
            if matches!(key, Value::Table(_)) || matches!(key, Value::Float(number) if number.is_nan()) {
                return Err("it has a table or NaN as a key".into());
            }
            self.put_value(key, depth)?;
            self.put_value(value, depth)?;
            if self.is_too_large() {
                return Err(Snapshot::too_large());
            }
        }
        self.end_table();
        Ok(())
    }

    fn put_value(&mut self, value: &Value, depth: usize) -> Result<(), String> {
        match value {
            Value::Boolean(value) => self.boolean(*value),
            Value::Integer(value) => self.integer(*value),
            Value::Float(value) => self.float(*value),
            Value::String(bytes) => self.string(bytes),
            Value::Table(table) => {
                self.begin_table();
                self.put_entries(table, depth + 1)?;
            }
        }
        Ok(())
    }

    /// `None` if the bytes are not those of a finished snapshot.
    pub fn to_table(&self) -> Option<Table> {
        take_entries(&mut &self.bytes[..], 1)
    }
}

/// Takes `N` bytes off the front.
pub(super) fn take_array<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

/// Takes a length of four bytes, and then as many bytes as it says.
pub(super) fn take_counted<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(take_array(bytes)?);
    bytes.split_off(..length as usize)
}

fn take_entries(bytes: &mut &[u8], depth: usize) -> Option<Table> {
    let mut entries = Vec::new();
    while *bytes.first()? != END {
        entries.push((take_value(bytes, depth)?, take_value(bytes, depth)?));
    }
    bytes.split_off_first();
    Some(Table { entries })
}

fn take_value(bytes: &mut &[u8], depth: usize) -> Option<Value> {
    Some(match *bytes.split_off_first()? {
        FALSE => Value::Boolean(false),
        TRUE => Value::Boolean(true),
        INTEGER => Value::Integer(i64::from_le_bytes(take_array(bytes)?)),
        FLOAT => Value::Float(f64::from_le_bytes(take_array(bytes)?)),
        STRING => Value::String(take_counted(bytes)?.into()),
        TABLE if depth < MAX_DEPTH => Value::Table(take_entries(bytes, depth + 1)?),
        _ => return None,
    })
}

//! What a store holds.

/// A value in a store, or a key. A key cannot be a table or NaN.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Boolean(bool),
    Integer(i64),
    Float(f64),
    /// Any bytes, as in Lua.
    String(Vec<u8>),
    Table(Table),
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::String(text.into())
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Value {
        Value::Integer(number)
    }
}

/// Keys with their values, in no special order. A list has the keys 1, 2, 3 and so on.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// If a key is there twice, the later one counts.
    pub entries: Vec<(Value, Value)>,
}

impl Table {
    /// Looks through all the entries for a key.
    pub fn get(&self, key: impl Into<Value>) -> Option<&Value> {
        let key = key.into();
        self.entries.iter().rev().find(|(own, _)| *own == key).map(|(_, value)| value)
    }

    /// Adds a key, or replaces its value.
    pub fn set(&mut self, key: impl Into<Value>, value: impl Into<Value>) {
        let key = key.into();
        self.entries.retain(|(own, _)| *own != key);
        self.entries.push((key, value.into()));
    }
}

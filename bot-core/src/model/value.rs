//! Lua's values as data: what a store holds, and what passes between a session and its behaviour.

/// A value, or a key. In a store, a key cannot be a table or NaN.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// True or false.
    Boolean(bool),
    /// Lua keeps these apart from floats.
    Integer(i64),
    /// Infinities and NaN included.
    Float(f64),
    /// Any bytes, as in Lua.
    String(Vec<u8>),
    /// A list or a record.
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

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value::Boolean(value)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Value {
        Value::Float(number)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::String(text.into())
    }
}

impl From<Table> for Value {
    fn from(table: Table) -> Value {
        Value::Table(table)
    }
}

impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Boolean(it) => serializer.serialize_bool(*it),
            Value::Integer(it) => serializer.serialize_i64(*it),
            Value::Float(it) => serializer.serialize_f64(*it),
            Value::String(bytes) => match str::from_utf8(bytes) {
                Ok(text) => serializer.serialize_str(text),
                Err(_) => serializer.serialize_bytes(bytes),
            },
            Value::Table(table) => serializer.collect_map(table.entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl Value {
    /// `None` for any other type.
    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Boolean(value) = self { Some(*value) } else { None }
    }

    /// `None` for any other type, a float included.
    pub fn as_i64(&self) -> Option<i64> {
        if let Value::Integer(number) = self { Some(*number) } else { None }
    }

    /// A float or an integer.
    pub fn as_f64(&self) -> Option<f64> {
        if let Value::Float(number) = self { Some(*number) } else { self.as_i64().map(|number| number as f64) }
    }

    /// `None` unless it is a string in UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(bytes) = self { str::from_utf8(bytes).ok() } else { None }
    }

    /// `None` for any other type.
    pub fn as_table(&self) -> Option<&Table> {
        if let Value::Table(table) = self { Some(table) } else { None }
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
        let value = value.into();
        // In place, so that setting the value that it already has is no change to save.
        match self.entries.iter_mut().rev().find(|(own, _)| *own == key) {
            Some(entry) => entry.1 = value,
            None => self.entries.push((key, value)),
        }
    }

    /// Takes a key out, if it is there.
    pub fn remove(&mut self, key: impl Into<Value>) {
        let key = key.into();
        self.entries.retain(|(own, _)| *own != key);
    }
}

//! What a behaviour is given by its run: variables, a store, the protocol and a way to print.

use std::fmt::Display;
use std::sync::{Arc, LazyLock};

use bot_packets::Protocol;
use serde::de::DeserializeOwned;

use crate::engine::OpenStore;
use crate::store::{Snapshot, Store, Table};
use crate::{Bot, Failure, Outcome, Vars, text};

impl Bot {
    /// The [`vars`](crate::Role::vars) of its role.
    pub fn vars(&self) -> &Vars {
        static NONE: LazyLock<Vars> = LazyLock::new(Vars::new);
        match self.mailbox().vars.get() {
            Some(vars) => vars,
            None => &NONE,
        }
    }

    /// One of its [`vars`](Bot::vars), or `None` if it is not set. A value of another type is an error.
    pub fn var<T: DeserializeOwned>(&self, name: &str) -> Outcome<Option<T>> {
        let Some(value) = self.vars().get(name) else { return Ok(None) };
        match value.clone().try_into() {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(Failure::script(format!("the variable `{name}`: {}", error.message()))),
        }
    }

    /// Reads or changes the table that this account keeps across runs, in [`Setup::stores`](crate::Setup::stores).
    /// Without that folder, the table lasts as long as the bot.
    ///
    /// A change is saved as `edit` returns, which takes time in proportion to the whole table. One that cannot be saved
    /// is an error, and is undone.
    pub fn store<T>(&self, edit: impl FnOnce(&mut Table) -> T) -> Outcome<T> {
        let nested = |_| Failure::script("`store` was called from inside `store`");
        let mut slot = self.mailbox().store.try_borrow_mut().map_err(nested)?;
        let open = match &mut *slot {
            Some(open) => open,
            None => slot.insert(self.open_store()?),
        };
        let value = edit(&mut open.data);
        let snapshot =
            Snapshot::of(&open.data).inspect_err(|_| open.data = open.saved.to_table().unwrap_or_default())?;
        if snapshot != *open.saved {
            open.saved = Arc::new(snapshot);
            if let Some(file) = &open.file {
                file.save(open.saved.clone());
            }
        }
        Ok(value)
    }

    fn open_store(&self) -> Outcome<Box<OpenStore>> {
        let file = self.worker().claim_store(self)?;
        let data = file.as_ref().map(Store::read).transpose()?.unwrap_or_default();
        let saved = Arc::new(Snapshot::of(&data)?);
        Ok(Box::new(OpenStore { file, data, saved }))
    }

    /// The protocol that it speaks, with its name, version number and packets.
    pub fn protocol(&self) -> &Protocol {
        &self.worker().setup.dialect.protocol
    }

    /// Gives a line to [`Setup::print`](crate::Setup::print), with control characters escaped.
    pub fn print(&self, line: impl Display) {
        (self.worker().setup.print)(&text::printable_lines(&line.to_string()));
    }

    /// Calls a function that the game offers to behaviours, such as a hash.
    pub fn call(&self, function: &str, arguments: &[&[u8]]) -> Outcome<Vec<u8>> {
        self.worker().setup.call(function, arguments)
    }
}

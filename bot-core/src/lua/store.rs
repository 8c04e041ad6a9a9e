//! The files behind `bot.store`. A thread of their own writes them, so that a slow disk stalls no bot.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;

use mlua::BString;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::api::Natives;
use crate::shared::{Shared, lock};
use crate::{Failure, Outcome};

/// Dropping it waits for what is still to be written.
pub(super) struct StoreFiles {
    folder: PathBuf,
    /// The newest text of each file that is behind.
    pending: Arc<Mutex<BTreeMap<PathBuf, Vec<u8>>>>,
    writer: Option<(mpsc::SyncSender<()>, JoinHandle<()>)>,
}

/// A crash at any point leaves the old file or the new one.
fn replace(path: &Path, text: &[u8]) -> std::io::Result<()> {
    // A fixed name, so that crashes leave no growing litter.
    let draft = path.with_extension("draft");
    let written =
        std::fs::File::create(&draft).and_then(|mut file| file.write_all(text).and_then(|()| file.sync_data()));
    written.and_then(|()| std::fs::rename(&draft, path)).inspect_err(|_| drop(std::fs::remove_file(&draft)))
}

/// The same on every system, so that stores can be moved.
fn file_name(account: &str) -> String {
    const UNSAFE: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
    // Windows takes these names for devices, whatever their extension.
    let is_device = matches!(
        account.to_ascii_lowercase().as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    );
    format!("{}{}.lua", if is_device { "+" } else { "" }, utf8_percent_encode(account, UNSAFE))
}

impl StoreFiles {
    pub fn open(folder: PathBuf, shared: Arc<Shared>) -> Outcome<StoreFiles> {
        let unusable = |error| Failure::script(format!("cannot keep stores in {}: {error}", folder.display()));
        std::fs::create_dir_all(&folder).map_err(unusable)?;
        let (pending, (nudge, nudges)) = (Arc::<Mutex<BTreeMap<PathBuf, Vec<u8>>>>::default(), mpsc::sync_channel(1));
        let queue = pending.clone();
        let write_all = move || {
            for (path, text) in nudges.into_iter().flat_map(|()| std::mem::take(&mut *lock(&queue))) {
                // Going on would lose whatever the bots do from here.
                if let Err(error) = replace(&path, &text) {
                    shared.abort(Failure::script(format!("cannot save {}: {error}", path.display())));
                }
            }
        };
        let thread = std::thread::Builder::new().name("stores".into()).spawn(write_all).map_err(unusable)?;
        Ok(StoreFiles { folder, pending, writer: Some((nudge, thread)) })
    }

    pub fn path(&self, account: &str) -> PathBuf {
        self.folder.join(file_name(account))
    }

    /// `None` if the account has no store yet.
    pub fn read(&self, account: &str) -> Outcome<Option<Vec<u8>>> {
        let path = self.path(account);
        match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            outcome => {
                outcome.map(Some).map_err(|error| Failure::script(format!("cannot read {}: {error}", path.display())))
            }
        }
    }

    pub fn write(&self, account: &str, text: Vec<u8>) {
        lock(&self.pending).insert(self.path(account), text);
        // If this finds no room, a nudge is already waiting.
        let _ = self.writer.as_ref().map(|(nudge, _)| nudge.try_send(()));
    }
}

impl Drop for StoreFiles {
    fn drop(&mut self) {
        if let Some((nudge, thread)) = self.writer.take() {
            drop(nudge);
            let _ = thread.join();
        }
    }
}

pub(super) fn natives(natives: &Natives) -> mlua::Result<()> {
    natives.function("read_store", |_, context, id| {
        let account = context.bot(id)?.bot.name();
        Ok(context.with_stores(|files| files.read(&account))?.transpose()?.flatten().map(BString::from))
    })?;
    natives.function("write_store", |_, context, (id, text): (_, BString)| {
        let account = context.bot(id)?.bot.name();
        context.with_stores(|files| files.write(&account, text.into())).map(|_| true)
    })?;
    natives.function("store_path", |_, context, id| {
        let account = context.bot(id)?.bot.name();
        context.with_stores(|files| files.path(&account).display().to_string())
    })?;
    natives.method("fail", |_, it, message: BString| {
        it.bot.fail_even_if_leaving(Failure::script(message.to_string()));
        Ok(true)
    })
}

#[test]
fn any_account_has_a_file_of_its_own() {
    let names = ["ann_1", "../zoë", "Con", "+Con", "com1", "com10"].map(file_name);
    assert_eq!(names, ["ann_1.lua", "%2E%2E%2Fzo%C3%AB.lua", "+Con.lua", "%2BCon.lua", "+com1.lua", "com10.lua"]);
}

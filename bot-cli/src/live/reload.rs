//! `--watch`: hands changed scripts to the running bots.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bot_core::text::printable;
use bot_core::{Program, Role, Script};

use crate::console;

const LOOK_EVERY: Duration = Duration::from_millis(200);

struct Watched {
    role: usize,
    /// Each version that has been handed out knows the modules that it required.
    versions: Vec<Arc<Script>>,
    loaded: BTreeMap<String, Option<String>>,
    last_look: BTreeMap<String, Option<String>>,
}

impl Watched {
    /// A change counts once it has stood for two looks, since editors save in steps.
    fn has_changed(&mut self) -> bool {
        let now: BTreeMap<_, _> = self.versions.iter().flat_map(|script| script.files_now()).collect();
        let is_steady = std::mem::replace(&mut self.last_look, now.clone()) == now;
        let mut differs = false;
        for (file, text) in now {
            // A module that has only now been required is new, and not changed.
            differs |= *self.loaded.entry(file).or_insert_with(|| text.clone()) != text;
        }
        if is_steady && differs {
            self.loaded = self.last_look.clone();
        }
        is_steady && differs
    }
}

/// Never returns.
pub async fn watch_scripts(roles: Vec<Role>, reload: impl Fn(usize, Arc<Script>)) {
    let watched = |(role, it): (usize, Role)| match it.program {
        Program::Lua(script) => {
            Some(Watched { role, loaded: script.files_now(), last_look: BTreeMap::new(), versions: vec![script] })
        }
        Program::Rust(_) => None,
    };
    let mut scripts: Vec<_> = roles.into_iter().enumerate().filter_map(watched).collect();
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        for script in scripts.iter_mut().filter_map(|script| script.has_changed().then_some(script)) {
            let name = script.versions[0].name.clone();
            match Script::read(Path::new(&name)).map(Arc::new) {
                Ok(newer) => {
                    script.versions.push(newer.clone());
                    reload(script.role, newer);
                    console::log(&format!("Reloaded {name}."));
                }
                Err(error) => console::log(&format!(
                    "warning: {}; the script before goes on running",
                    printable(&error.to_string())
                )),
            }
        }
    }
}

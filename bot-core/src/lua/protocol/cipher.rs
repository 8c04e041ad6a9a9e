//! A cipher written in Lua.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use bot_net::{Cipher, CipherKey, CipherMaker, CipherScope, Dialect, FrameError};
use bot_packets::Side;
use bot_packets::schema::manifest::is_script;
use mlua::{LuaString, Table, Value};

use super::ProtocolVm;
use crate::lua::Script;
use crate::lua::vm::to_lua;
use crate::{Failure, Outcome};

struct CipherScript(Arc<Script>);

struct LuaCipher {
    vm: Rc<ProtocolVm>,
    state: Table,
    scope: CipherScope,
    /// The last result, if its length was not that of the input.
    resized: Option<Vec<u8>>,
}

pub(super) fn load(path: &str) -> Result<Arc<dyn CipherMaker>, String> {
    Ok(Arc::new(CipherScript(read(path)?)))
}

fn read(path: &str) -> Result<Arc<Script>, String> {
    Script::read(Path::new(path)).map(Arc::new).map_err(|error| error.to_string())
}

fn refusal(failure: Failure) -> FrameError {
    FrameError::Cipher(failure.message)
}

/// Finds the mistakes that need no connection to show.
pub(super) fn check(dialect: &Arc<Dialect>) -> Result<(), String> {
    let keyed = dialect.protocol.manifest.rules.iter().flat_map(|rule| &rule.cipher);
    for cipher in keyed.filter(|it| is_script(&it.name)) {
        let script = read(&cipher.name)?;
        ProtocolVm::of(dialect).and_then(|vm| vm.module(&script, "check_cipher")).map_err(|it| it.message)?;
    }
    Side::BOTH.into_iter().try_for_each(|sender| match dialect.start_cipher(sender) {
        Err(FrameError::Cipher(message)) => Err(message),
        _ => Ok(()),
    })
}

impl CipherScript {
    fn start(&self, dialect: &Arc<Dialect>, sender: Side, key: CipherKey) -> Outcome<Option<LuaCipher>> {
        let vm = ProtocolVm::of(dialect)?;
        let (key, packet) = match key {
            CipherKey::Fixed(key) => (key.map_or(Ok(Value::Nil), |key| to_lua(&vm.host.vm.lua, key))?, Value::Nil),
            CipherKey::Field(packet, field) => {
                let packet = vm.host.vm.packet_values(packet)?.0;
                (packet.as_table().map_or(Ok(Value::Nil), |it| it.raw_get(field))?, packet)
            }
        };
        let arguments = (self.0.name.as_str(), vm.module(&self.0, "check_cipher")?, key, sender.to_string(), packet);
        let Some(state) = vm.call::<Option<Table>>("start_cipher", arguments)? else { return Ok(None) };
        let scope = if state.get("stream")? { CipherScope::Stream } else { CipherScope::Payload };
        Ok(Some(LuaCipher { vm, state, scope, resized: None }))
    }
}

impl CipherMaker for CipherScript {
    fn make(
        &self,
        dialect: &Arc<Dialect>,
        sender: Side,
        key: CipherKey,
    ) -> Result<Option<Box<dyn Cipher>>, FrameError> {
        Ok(self.start(dialect, sender, key).map_err(refusal)?.map(|it| Box::new(it) as Box<dyn Cipher>))
    }
}

impl std::fmt::Debug for CipherScript {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.name.fmt(f)
    }
}

impl LuaCipher {
    fn apply(&mut self, function: &str, bytes: &mut [u8]) -> Outcome {
        if bytes.is_empty() && self.scope == CipherScope::Stream {
            return Ok(());
        }
        let given = self.vm.host.vm.lua.create_string(&*bytes)?;
        let result = self.vm.call::<LuaString>("transform", (&self.state, function, given))?;
        let result = result.as_bytes();
        if result.len() == bytes.len() {
            bytes.copy_from_slice(&result);
        } else {
            self.resized = Some(result.to_vec());
        }
        Ok(())
    }
}

impl Cipher for LuaCipher {
    fn scope(&self) -> CipherScope {
        self.scope
    }

    fn encrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        self.apply("encrypt", bytes).map_err(refusal)
    }

    fn decrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        self.apply("decrypt", bytes).map_err(refusal)
    }

    fn take_resized(&mut self) -> Option<Vec<u8>> {
        self.resized.take()
    }
}

//! A layer written in Lua. `layer.lua` is its other half.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use bot_net::{Dialect, FrameError, Layer, LayerMaker, LayerOutput, Wire};
use bot_packets::Side;
use mlua::{BString, IntoLuaMulti, Table};

use super::ProtocolVm;
use crate::lua::Script;
use crate::lua::api::duration;
use crate::{Failure, Outcome};

struct LayerScript(Arc<Script>);

struct LuaLayer {
    vm: Rc<ProtocolVm>,
    /// What `layer.lua` keeps of this end.
    end: Table,
}

pub(super) fn load(path: &str) -> Result<Arc<dyn LayerMaker>, String> {
    let script = Script::read(Path::new(path)).map_err(|error| error.to_string())?;
    Ok(Arc::new(LayerScript(Arc::new(script))))
}

/// Finds the mistakes that need no connection to show.
pub(super) fn check(dialect: &Arc<Dialect>) -> Result<(), String> {
    if !dialect.has_layer() {
        return Ok(());
    }
    // A layer that is only for bots may refuse to be the server's live end.
    Wire::new(dialect.clone()).open_layer(Side::Client).map_err(|error| match error {
        FrameError::Layer(message) => message,
        other => other.to_string(),
    })
}

fn refusal(failure: Failure) -> FrameError {
    FrameError::Layer(failure.message)
}

impl LayerScript {
    fn start(&self, dialect: &Arc<Dialect>, side: Side, is_live: bool, output: &mut LayerOutput) -> Outcome<LuaLayer> {
        let vm = ProtocolVm::of(dialect)?;
        let make = vm.module(&self.0, "check_layer")?;
        let end = vm.call("new_layer", (self.0.name.as_str(), side.to_string(), is_live, dialect.longest_frame()))?;
        let layer = LuaLayer { vm, end };
        layer.turn("start", make, &mut 0, output)?;
        Ok(layer)
    }
}

impl LayerMaker for LayerScript {
    fn make(
        &self,
        dialect: &Arc<Dialect>,
        side: Side,
        is_live: bool,
        output: &mut LayerOutput,
    ) -> Result<Box<dyn Layer>, FrameError> {
        Ok(Box::new(self.start(dialect, side, is_live, output).map_err(refusal)?))
    }
}

impl std::fmt::Debug for LayerScript {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.name.fmt(f)
    }
}

impl LuaLayer {
    /// Runs a function of `turns` in `layer.lua`, and takes over what it has asked for, even if it then failed.
    fn turn(&self, name: &str, given: impl IntoLuaMulti, unfinished: &mut usize, output: &mut LayerOutput) -> Outcome {
        let asked: Table = self.vm.call("layer_turn", (&self.end, name, given))?;
        let strings = |key| -> mlua::Result<_> {
            Ok(asked.raw_get::<Option<Vec<BString>>>(key)?.into_iter().flatten().map(Vec::from))
        };
        output.frames.extend(strings("frames")?);
        output.transmissions.extend(strings("transmissions")?);
        if let Some(timers) = asked.raw_get::<Option<Table>>("timers")? {
            for timer in timers.pairs::<u64, f64>() {
                let (id, seconds) = timer?;
                output.timers.push((duration(seconds)?, id));
            }
        }
        output.is_closed |= asked.raw_get::<bool>("is_closed")?;
        *unfinished = asked.raw_get("unfinished")?;
        asked.raw_get::<Option<BString>>("problem")?.map_or(Ok(()), |it| Err(Failure::script(it.to_string())))
    }

    fn turn_with(&self, name: &str, bytes: &[u8], unfinished: &mut usize, output: &mut LayerOutput) -> Outcome {
        self.turn(name, self.vm.host.vm.lua.create_string(bytes)?, unfinished, output)
    }
}

impl Layer for LuaLayer {
    fn receive(&mut self, bytes: &[u8], unfinished: &mut usize, output: &mut LayerOutput) -> Result<(), FrameError> {
        self.turn_with("receive", bytes, unfinished, output).map_err(refusal)
    }

    fn send(&mut self, frame: &[u8], output: &mut LayerOutput) -> Result<(), FrameError> {
        self.turn_with("write", frame, &mut 0, output).map_err(refusal)
    }

    fn timer(&mut self, id: u64, output: &mut LayerOutput) -> Result<(), FrameError> {
        self.turn("timer", id, &mut 0, output).map_err(refusal)
    }

    fn close(&mut self, output: &mut LayerOutput) -> Result<(), FrameError> {
        self.turn("close", (), &mut 0, output).map_err(refusal)
    }

    fn forget_input(&mut self) {
        // It runs none of the script's code, and only drops references.
        let _ = self.turn("forget_input", (), &mut 0, &mut LayerOutput::default());
    }
}

//! `sockbot check`

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use bot_core::{Program, Script, Setup, Simulation, Swarm, Target, Vars};
use bot_packets::{Schema, Side};

use crate::results::Outputs;
use crate::scenario::{Flags, Options, Scenario};
use crate::{Error, Exit, files};

#[derive(clap::Args)]
pub struct Args {
    /// SCRIPT.lua, SCENARIO.toml, or a protocol's folder or protocol.toml
    file: PathBuf,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    outputs: Outputs,
}

/// Everything that `run` would refuse before connecting, and each script as far as its first wait.
pub fn run(args: Args) -> Result<Exit, Error> {
    let name = args.file.display().to_string();
    let verdict = if args.file.is_dir() || args.file.ends_with("protocol.toml") {
        let dialect = bot_core::load_protocol(&name)?;
        bot_core::games::check_packets(&dialect.protocol)?;
        let manifest = &dialect.protocol.manifest;
        if manifest.session.is_some() || manifest.patch.is_some() || !manifest.connections.is_empty() {
            // This loads the protocol's Lua and its further connections. Nothing connects to the target.
            Setup::new(dialect.clone(), Target::parse("127.0.0.1:1", None)?, &Vars::new())?;
        }
        format!("{} packets", dialect.schema().packets().len())
    } else {
        let mut scenario = Scenario::read(&args.file)?;
        let options = scenario.apply(args.flags)?;
        args.outputs.for_shard(options.shard).check()?;
        if let Some(recording) = &options.record.file {
            files::check_writable(recording)?;
        }
        check_run(&scenario, &options)?
    };
    writeln!(std::io::stdout(), "{name} is valid: {verdict}")?;
    Ok(Exit::Success)
}

fn check_run(scenario: &Scenario, options: &Options) -> Result<String, Error> {
    let roles = scenario.roles(&options.vars)?;
    let schedule = scenario.schedule()?;
    let accounts = scenario.accounts()?;
    let Some(protocol) = &scenario.protocol else {
        return Ok("its syntax, that is; add --protocol to check more".into());
    };
    let dialect = bot_core::load_protocol(protocol)?;
    let target = Target::parse(scenario.target.as_deref().unwrap_or("127.0.0.1:1"), dialect.protocol.manifest.port)?;
    let setup = || {
        let mut setup = Setup::new(dialect.clone(), target.clone(), &scenario.game)?;
        scenario.configure(&mut setup);
        // A check must leave no trace, and needs no real password.
        setup.accounts = accounts.clone().or_password("unchecked");
        setup.stores = None;
        setup.print = Box::new(|_: &str| ());
        Ok::<_, Error>(setup)
    };
    for role in &roles {
        if let Program::Lua(script) = &role.program {
            check_packet_names(script, dialect.schema())?;
        }
        if let Some(failure) = Simulation::start(setup()?, role.clone())?.failure() {
            return Err(Error::Usage(failure.message));
        }
    }
    let bots = schedule.bots();
    let mut swarm = Swarm {
        setup: Arc::new(setup()?),
        roles,
        schedule,
        shard: options.shard,
        threads: scenario.threads,
        allow_public: options.allow_public,
    };
    swarm.check()?;
    swarm.set_thresholds(scenario.thresholds.clone())?;
    Ok(format!("{} on {}", crate::results::text::count_of(bots, "bot"), dialect.protocol.name))
}

/// Checks the names that are written out in calls, wherever in the script they are. One behind `has` may be missing.
fn check_packet_names(script: &Arc<Script>, schema: &Schema) -> Result<(), Error> {
    fn first_arguments<'a>(code: &'a str, method: &'a str) -> impl Iterator<Item = &'a str> {
        let quoted = |rest: &'a str| rest.trim_start().strip_prefix(['"', '\''])?.split_once(['"', '\'']);
        code.split(method)
            .skip(1)
            .filter_map(quoted)
            .filter(|it| it.1.trim_start().starts_with([',', ')']))
            .map(|it| it.0)
    }
    let guarded: Vec<_> = first_arguments(&script.source, ":has(").collect();
    for (line, number) in script.source.lines().zip(1..) {
        let code = line.split("--").next().unwrap_or_default();
        for (method, side) in [(":on(", Side::Server), (":expect(", Side::Server), (":send(", Side::Client)] {
            if let Some(name) = first_arguments(code, method)
                .find(|name| !guarded.contains(name) && schema.family(side, name).next().is_none())
            {
                return Err(Error::Usage(format!("{}:{number}: {}", script.name, schema.no_such_packet(side, name))));
            }
        }
    }
    Ok(())
}

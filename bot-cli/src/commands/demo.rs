//! `sockbot demo`

use std::time::Duration;

use bot_core::{Role, Setup, Vars, games};
use include_dir::Dir;

use super::{run, serve};
use crate::results::{Delivery, Outputs};
use crate::scenario::values::Span;
use crate::scenario::{AccountSource, Flags, Scenario};
use crate::{Error, Exit, built_in, console, listening};

const BOTS: u64 = 200;
const DURATION: Duration = Duration::from_secs(8);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    outputs: Outputs,
}

pub async fn run(args: Args, scripts: &'static Dir<'static>, quiet: bool) -> Result<Exit, Error> {
    let mut delivery = args.outputs.begin(args.flags.shard())?;
    let outcome = play(args.flags, scripts, &mut delivery, quiet).await;
    delivery.end(outcome)
}

async fn play(
    flags: Flags,
    scripts: &'static Dir<'static>,
    delivery: &mut Delivery,
    quiet: bool,
) -> Result<Exit, Error> {
    if flags.target.is_some() {
        return Err(Error::Usage(
            "the demo brings its own server; use `sockbot run scripts/wander.lua` with --target".into(),
        ));
    }
    let dialect = bot_core::load_protocol(flags.bot.protocol.as_deref().unwrap_or("minecraft"))?;
    let settings = games::of(&dialect.protocol).map_or("", |game| game.demo_settings);
    let mut scenario = Scenario {
        bots: Some(BOTS),
        duration: Some(Span(DURATION + flags.ramp.unwrap_or_default().0)),
        game: settings.parse::<Vars>().map_err(|error| Error::Usage(error.to_string()))?,
        // Scripts can read it, so it is not the user's own from the environment.
        accounts: Some(AccountSource::with_password(built_in::PRACTICE_PASSWORD)),
        ..Scenario::default()
    };
    let options = scenario.apply(flags)?;
    let script = built_in::practice_server(scripts, &dialect, "give `serve` a script")?;
    let address = listening::address("0", None).await?;
    scenario.protocol = Some(dialect.protocol.name.clone());
    let server = serve::start(Setup::new(dialect, address, &scenario.game)?, script, options.vars.clone())?;
    scenario.target = Some(server.address().to_string());
    console::log(&format!("The practice server listens on {}; the bots run scripts/wander.lua.", server.address()));

    let wander = built_in::script(scripts, "wander.lua").expect("the demo's script is built in")?;
    let role = Role { vars: options.vars.clone(), ..Role::lua(wander) };
    let exit = run::execute(scenario, vec![role], options, delivery, quiet).await;
    server.stop()?;
    exit
}

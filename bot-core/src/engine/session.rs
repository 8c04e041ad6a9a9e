//! What a game implements. Sessions own no socket and no clock: all they can do goes through a [`Link`].

use std::any::Any;
use std::time::{Duration, Instant};

use bot_packets::{Protocol, Schema};
use futures::future::LocalBoxFuture;

use crate::model::value::Value;
use crate::{
    Allowance, Bot, ChatPace, Doubt, Failure, Goal, Link, Outcome, Position, Routes, SetupError, Target, Verbs,
    WalkOptions, cause,
};

/// A game with its settings read. One serves all the bots of a run.
pub trait Game: Send + Sync {
    /// A session for one login. It is kept across hops, and dropped when the connection is lost.
    fn session(&self) -> Box<dyn Session>;

    /// Which function of its session gets which packet: a finished table of [`Handlers`](crate::Handlers).
    fn routes(&self, schema: &Schema) -> Routes {
        Routes::empty(schema)
    }

    /// How a swarm of this size must behave to stay within the server's limits, or why it cannot.
    fn admit(&self, _bots: u64) -> Result<Admission, SetupError> {
        Ok(Admission::default())
    }

    /// Reads what its bots will need, before any of them starts, so that none has to wait for it. A fault is left for
    /// the bot that needs the thing to report.
    fn prepare(&self, _protocol: &Protocol) {}

    /// Whether `join` begins with [`Session::sign_in`].
    fn signs_in(&self) -> bool {
        false
    }

    /// How often a connection may write to its socket. What is sent sooner goes out with the next write.
    fn writes(&self) -> Option<Allowance> {
        None
    }

    /// What its bots can do in the world.
    fn verbs(&self) -> &Verbs {
        static NONE: Verbs = Verbs(Vec::new());
        &NONE
    }

    /// How fast a bot may speak.
    fn chat_pace(&self) -> ChatPace {
        ChatPace::Free
    }

    /// Whether its servers are known to close a connection once the client has. One that does not has then died.
    fn closes_after_client(&self) -> bool {
        false
    }

    /// Asks the server something on a new connection, and says whether it answered. That clears a server which
    /// has not closed a connection: some forget to.
    fn answers_anew(&self, _target: &Target) -> LocalBoxFuture<'static, bool> {
        Box::pin(async { false })
    }

    /// Sees each frame before a bot sends it, and stops one that the server would punish with
    /// [`cause::OVER_LIMIT`](crate::cause::OVER_LIMIT).
    fn permit(&self, _id: u32, _body: &[u8], _link: &Link) -> Outcome {
        Ok(())
    }

    /// Formatted text from one of its packets, as a player reads it. `None` if the game has no such thing.
    fn text(&self, _component: &serde_json::Value) -> Option<String> {
        None
    }

    /// The names that [`Bot::call_session`] takes.
    fn calls(&self) -> &[String] {
        &[]
    }

    /// Does one of [`Game::calls`]. `None` stands for Lua's nil.
    fn start_call(
        &self,
        _bot: Bot,
        name: &str,
        _arguments: Vec<Option<Value>>,
    ) -> LocalBoxFuture<'static, Outcome<Vec<Option<Value>>>> {
        Box::pin(std::future::ready(Err(Failure::new(cause::UNSUPPORTED, format!("this game has no `{name}`")))))
    }

    /// The names that its sessions give to an [`Event::Session`](crate::Event::Session).
    fn events(&self) -> &[String] {
        &[]
    }

    /// How many bots of a run may be between connecting and [`Link::accepted`], if the game's servers have a limit.
    fn logins_in_flight(&self) -> Option<std::num::NonZeroUsize> {
        None
    }

    /// Computes for a script what Lua cannot, such as a hash. `None` if there is no such function.
    fn call(&self, _function: &str, _arguments: &[&[u8]], _protocol: &Protocol) -> Option<Outcome<Vec<u8>>> {
        None
    }
}

/// What a game asks of a swarm that it has [admitted](Game::admit).
#[derive(Debug, Clone, Default)]
pub struct Admission {
    /// The least time between two connections.
    pub connect_gap: Duration,
    /// Tells the user how the limits slow this run.
    pub notice: Option<String>,
}

/// One bot's side of a game: it logs in, gives every answer the server requires, and moves.
///
/// An error from [`Session::login`], from a handler of a server packet or from [`Session::timer`] ends the connection.
/// From the others it goes to the behaviour that asked.
///
/// A session lives from the first connection until that is lost, through any [`Link::redial`].
pub trait Session: Any {
    /// The bot's turn to log in has come, in a game that [signs in](Game::signs_in) first. There is no connection until
    /// the session calls [`Link::signed_in`], as it may after [`Link::resume_after_http`].
    fn sign_in(&mut self, link: &mut Link) -> Outcome {
        link.signed_in(crate::Destination::default())
    }

    /// The connection is open and the behaviour has asked to join. Called again after each [`Link::redial`].
    fn login(&mut self, link: &mut Link) -> Outcome;

    /// The time given to [`Link::wake_at`] has come.
    fn timer(&mut self, _link: &mut Link) -> Outcome {
        Ok(())
    }

    /// The future given to [`Link::resume_after`] has ended with this value.
    fn resumed(&mut self, _value: Box<dyn Any>, _link: &mut Link) -> Outcome {
        Ok(())
    }

    /// Refuses a line that could not be said, before it is queued. Called only once the bot has joined.
    fn check_line(&self, _text: &str, _link: &Link) -> Outcome {
        Ok(())
    }

    /// False while queued lines must wait, as between two servers.
    fn can_speak(&self) -> bool {
        true
    }

    /// Sends a line whose turn has come, by [`Game::chat_pace`].
    fn say(&mut self, text: &str, link: &mut Link) -> Outcome;

    /// Where the bot is, or `None` until the server has placed it.
    fn position(&self) -> Option<Position>;

    /// Starts a walk in place of the current one, and later ends it with [`Link::arrived`]. `None` only stops.
    fn walk(&mut self, goal: Option<Goal>, link: &mut Link) -> Outcome;

    /// [`Session::walk`], for a game that has a use for the options.
    fn walk_with(&mut self, goal: Goal, _options: WalkOptions, link: &mut Link) -> Outcome {
        self.walk(Some(goal), link)
    }

    /// Whether the walk stands still for something that ends by itself, such as a search. It does not time out then.
    fn is_walk_busy(&self) -> bool {
        false
    }

    /// The behaviour has ended. The session may ask for a last sign of life, which [`Session::doubt`] then waits for.
    fn probe(&mut self, _link: &mut Link) -> Outcome {
        Ok(())
    }

    /// What the server owes the session, given that the behaviour ended at that time.
    fn doubt(&self, _ended_at: Instant) -> Option<Doubt> {
        None
    }

    /// The bot is about to close the connection of its own will.
    fn leave(&mut self, _link: &mut Link) -> Outcome {
        Ok(())
    }

    /// The connection is lost, or the login timed out. Adds what the session knows: the step it was at, or the server
    /// setting that is the likely cause.
    fn explain(&self, _failure: &mut Failure, _link: &Link) {}

    /// For a protocol's patch: the session that it is wrapped around, which the game's verbs act on.
    #[doc(hidden)]
    fn wrapped(&mut self) -> Option<&mut dyn Session> {
        None
    }

    /// For a protocol's patch: its own time has come. [`Link::wake_at`] belongs to the session inside.
    #[doc(hidden)]
    fn wrapper_timer(&mut self, _link: &mut Link) -> Outcome {
        Ok(())
    }
}

/// The session as its game's own type, from under any patch.
pub(crate) fn downcast_session<S: Session>(session: &mut dyn Session) -> Option<&mut S> {
    if (&*session as &dyn Any).is::<S>() {
        (session as &mut dyn Any).downcast_mut()
    } else {
        downcast_session(session.wrapped()?)
    }
}

//! Tells the cause of a kick from its text, as the game, Paper, Velocity, BungeeCord, Cuberite and AuthMe word it.

use super::packets::login::Kick;
use super::session::MinecraftSession;
use super::{causes, text};
use crate::{Cause, Failure, cause};

/// A kind of kick that can be told from its message.
struct KnownKick {
    /// Any one of these, in lower case. A translated message that is not built in shows its key.
    words: &'static [&'static str],
    cause: Cause,
    advice: &'static str,
}

/// The session server has not vouched for the player.
const UNVERIFIED: &[&str] = &[
    "unverified_username",
    "failed to verify username",
    "not logged into your minecraft account",
    "online-mode-only",
    "not authenticated with minecraft.net",
    "failed to authenticate account",
];

/// The first that fits counts. A proxy quotes its servers' kicks inside its own words, so those come last.
const KNOWN_KICKS: &[KnownKick] = &[
    // A ban comes with a reason, which may hold any words.
    KnownKick { words: &["banned"], cause: cause::BANNED, advice: "" },
    KnownKick {
        words: &[
            "outdated",
            "incompatible client",
            "wrong protocol",
            "unsupported client version",
            "unsupported protocol version",
            "your client isn't supported",
        ],
        cause: cause::WRONG_VERSION,
        advice: "leave the version out of --protocol to ask the server",
    },
    KnownKick {
        words: &["only compatible with minecraft", "modern-forwarding-needs-new-client"],
        cause: cause::WRONG_VERSION,
        advice: "name a later version in --protocol",
    },
    KnownKick {
        words: &["connection throttled"],
        cause: causes::THROTTLED,
        advice: "set connection-throttle to -1 in the server's bukkit.yml",
    },
    KnownKick {
        words: &["logging in too fast", "logging-in-too-fast"],
        cause: causes::THROTTLED,
        advice: "set login-ratelimit to 0 in the proxy's velocity.toml",
    },
    KnownKick {
        words: &["antibot protection mode"],
        cause: causes::THROTTLED,
        advice: "set Protection.enableAntiBot to false in AuthMe's config.yml",
    },
    KnownKick {
        words: &["same ip is already in game"],
        cause: causes::THROTTLED,
        advice: "set maxJoinPerIp to 0 in AuthMe's config.yml",
    },
    KnownKick {
        words: &["the server is full"],
        cause: cause::SERVER_FULL,
        advice: "raise max-players in the server's server.properties",
    },
    KnownKick {
        words: &["server is currently full"],
        cause: cause::SERVER_FULL,
        advice: "raise MaxPlayers in Cuberite's settings.ini",
    },
    KnownKick {
        words: &["server is full"],
        cause: cause::SERVER_FULL,
        advice: "raise player_limit in BungeeCord's config.yml, or max-players in the server's server.properties",
    },
    KnownKick { words: &["logged in from another location"], cause: cause::DISPLACED, advice: "" },
    KnownKick {
        words: &[
            "already connected to this proxy",
            "already-connected-proxy",
            "username is already logged in",
            "username is already playing",
            "disconnect.name_taken",
        ],
        cause: cause::ALREADY_ONLINE,
        advice: "give each bot a name of its own, or let its last connection time out",
    },
    KnownKick {
        words: &["not white-listed", "not whitelisted", "not on the whitelist"],
        cause: causes::NOT_WHITELISTED,
        advice: "add the name with `whitelist add`, or use `whitelist off`",
    },
    KnownKick {
        words: &[
            "invalid characters in username",
            "username contains invalid characters",
            "username contains illegal characters",
            "username is too long",
            "username is either too short or too long",
            "you should join using username",
            "bad username",
        ],
        cause: cause::BAD_NAME,
        advice: "",
    },
    KnownKick { words: &["wrong password", "incorrect password"], cause: cause::WRONG_PASSWORD, advice: "" },
    KnownKick {
        words: &["authservers_down", "authentication servers are down", "contacting login servers"],
        cause: causes::SESSION_SERVER,
        advice: "",
    },
    KnownKick {
        words: UNVERIFIED,
        cause: cause::ONLINE_MODE,
        advice: "use the account's own name, or turn the server's or proxy's online mode off",
    },
    KnownKick {
        words: &["missing_public_key", "secure profile is required"],
        cause: cause::ONLINE_MODE,
        advice: "turn off enforce-secure-profile in server.properties, force-key-authentication in velocity.toml or \
                 enforce_secure_profile in BungeeCord's config.yml",
    },
    KnownKick {
        words: &["connect with velocity", "wish to use ip forwarding", "connect to this server using a proxy"],
        cause: causes::PROXY_REQUIRED,
        advice: "give the proxy's address as the target, and have the proxy forward player information",
    },
    KnownKick {
        words: &["flying is not enabled"],
        cause: cause::KICKED,
        advice: "set allow-flight in the server's server.properties",
    },
    KnownKick {
        words: &["disconnect.idling", "idle for too long"],
        cause: cause::KICKED,
        advice: "set player-idle-timeout to 0 in the server's server.properties",
    },
    KnownKick {
        words: &["exceeded_packet_rate", "exceeding packet rate"],
        cause: cause::KICKED,
        advice: "raise rate-limit in server.properties, or packet-limiter in paper-global.yml",
    },
    KnownKick {
        words: &["sent too many packets"],
        cause: cause::KICKED,
        advice: "raise max_packets_per_second in BungeeCord's config.yml",
    },
    KnownKick {
        words: &["too many blocks were"],
        cause: cause::KICKED,
        advice: "set LimitPlayerBlockChanges to 0 in Cuberite's settings.ini",
    },
    KnownKick {
        words: &["transfers_disabled", "does not accept transfers"],
        cause: cause::KICKED,
        advice: "set accepts-transfers in server.properties or velocity.toml",
    },
    KnownKick {
        words: &["transfer was rejected"],
        cause: cause::KICKED,
        advice: "set reject_transfers to false in BungeeCord's config.yml",
    },
    KnownKick {
        words: &["login timeout exceeded"],
        cause: cause::KICKED,
        advice: "a plugin wants /login or /register, which scripts/login.lua answers",
    },
    KnownKick {
        words: &["did not send a forwarding request", "unable to verify player details"],
        cause: causes::NO_BACKEND,
        advice: "give the server the forwarding mode and secret of the proxy's velocity.toml",
    },
    KnownKick {
        words: &[
            "no available servers",
            "no-available-servers",
            "unable to connect you to",
            "could not connect to a default or fallback server",
            "proxy lost connection to server",
        ],
        cause: causes::NO_BACKEND,
        advice: "the proxy cannot reach a server behind it",
    },
];

pub(super) fn kicked(kick: Kick, session: &MinecraftSession) -> Failure {
    let reason = text::component(kick.reason());
    let message = format!("kicked by the server: {}", session.common.language.plain(&reason).trim());
    // The user's language must not change the cause.
    let english = text::plain(&reason).to_lowercase();
    match KNOWN_KICKS.iter().find(|known| known.words.iter().any(|words| english.contains(words))) {
        // The session server had just taken the bot's token, so the next try may well pass.
        Some(known) if known.words == UNVERIFIED && session.was_asked_for_account => {
            Failure::new(causes::SESSION_SERVER, format!("{message}; {}", known.advice))
        }
        Some(known) if known.advice.is_empty() => Failure::new(known.cause, message),
        Some(known) => Failure::new(known.cause, format!("{message}; {}", known.advice)),
        None => Failure::new(cause::KICKED, message),
    }
}

//! The causes of failure that only Minecraft has.

crate::causes! {
    /// The session server could not be reached, or did not take the join.
    SESSION_SERVER = passing("session_server");
    /// Spigot or Paper has had another login from this address too recently.
    THROTTLED = passing("throttled");
    /// The user's command gave no token.
    TOKEN_COMMAND = passing("token_command");
}

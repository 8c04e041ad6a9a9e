//! The causes of failure that only Minecraft has.

crate::causes! {
    /// The session server could not be reached, or did not take the join.
    SESSION_SERVER = passing("session_server");
    /// A sign-in could not be renewed for now: a service is down or busy, or its file cannot be written.
    SIGN_IN = passing("sign_in");
    /// The account has to be signed in again, with `sockbot login minecraft`.
    SIGNED_OUT = lasting("signed_out");
    /// The server waits for an answer to a dialog, and the behaviour gives none.
    DIALOG = lasting("dialog");
    /// The proxy has no server to send the bot to.
    NO_BACKEND = passing("no_backend");
    /// The name is not on the whitelist, which servers also turn on for maintenance.
    NOT_WHITELISTED = passing("not_whitelisted");
    /// The server takes players only through its proxy.
    PROXY_REQUIRED = lasting("proxy_required");
    /// The server or its proxy has had another login from this address too recently.
    THROTTLED = passing("throttled");
    /// The user's command gave no token.
    TOKEN_COMMAND = passing("token_command");
}

//! The causes that only this game has.
//!
//! Crystal counts wrong passwords towards a ban, and attempts to create something towards a block of the address. So
//! whatever refuses the account, its password or its character is lasting.

crate::causes! {
    /// The account was created by someone else between the login and the request for it.
    ACCOUNT_TAKEN = lasting("account_taken");
    /// The server does not allow the account's name or details.
    BAD_ACCOUNT = lasting("bad_account");
    /// The server does not allow the new character's class or gender.
    BAD_CHARACTER = lasting("bad_character");
    /// The server does not allow a password of that form.
    BAD_PASSWORD = lasting("bad_password");
    /// The account has no room for another character.
    CHARACTERS_FULL = lasting("characters_full");
    /// There is no such account, and none was to be made.
    NO_ACCOUNT = lasting("no_account");
    /// The password must be changed first.
    PASSWORD_EXPIRED = lasting("password_expired");

    /// The server hung up before its greeting, as it does for some seconds after each connection.
    ADDRESS_BLOCKED = passing("address_blocked");
    /// The operator has switched off entering the world.
    ENTRY_DISABLED = passing("entry_disabled");
    /// The operator has switched off logins.
    LOGIN_DISABLED = passing("login_disabled");
    /// The server's maps have nowhere to put the character.
    NO_START_POINT = passing("no_start_point");
    /// The server has forgotten the login.
    NOT_LOGGED_IN = passing("not_logged_in");
    /// The server said that it has crashed.
    SERVER_CRASHED = passing("server_crashed");
    /// The server said that it is shutting down.
    SHUTDOWN = passing("shutdown");
}

//! The causes of failure that only Dofus has.

crate::causes! {
    /// The account lacks something that the server asks for, such as a subscription.
    ACCOUNT_RESTRICTED = lasting("account_restricted");
    /// The server's key or ticket does not fit the `credentials` setting.
    CREDENTIALS_SCHEME = lasting("credentials_scheme");
    /// Too many accounts are connected from this address.
    ADDRESS_LIMIT = passing("address_limit");
    /// The login server does not list the game server, which may not have connected to it yet.
    NO_SERVER = passing("no_server");
    /// The game server is not online, or the login server is in maintenance.
    SERVER_UNAVAILABLE = passing("server_unavailable");
    /// A wandering bot has not been able to move for a long time.
    STUCK = passing("stuck");
    /// The bot has lost the fight that `kill` began.
    DEFEATED = passing("defeated");
    /// The game server does not know the ticket. A new login gets another.
    TICKET_REFUSED = passing("ticket_refused");
}

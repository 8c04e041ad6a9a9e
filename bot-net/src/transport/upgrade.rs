//! What one connection asks of a WebSocket server.

/// Changes to the protocol's `[websocket]` table, for one connection. Other transports have no use for it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Upgrade {
    /// With its query. It takes the place of `websocket.path`.
    pub path: Option<String>,
    /// Each takes the place of any header of that name.
    pub headers: Vec<(String, String)>,
}

impl Upgrade {
    /// Refuses what would break the request apart. The message quotes no path or value, as those may hold a token.
    pub fn check(&self) -> Result<(), String> {
        let is_path = |path: &String| path.starts_with('/') && !path.contains(|it: char| it == ' ' || it.is_control());
        if !self.path.as_ref().is_none_or(is_path) {
            return Err("a WebSocket's path must be a path without spaces, such as \"/game\"".into());
        }
        for (name, value) in &self.headers {
            let is_token = name.bytes().all(|it| it.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&it));
            if name.is_empty() || !is_token || value.contains(|it: char| it.is_control() && it != '\t') {
                return Err(format!("`{name}` is not a valid HTTP header"));
            }
        }
        Ok(())
    }
}

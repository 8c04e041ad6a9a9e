//! What one connection asks of its server as it opens.

/// Changes to the settings of the protocol's transport, for one connection. Each transport reads only its own.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Upgrade {
    /// With its query. It takes the place of `websocket.path`.
    pub path: Option<String>,
    /// Each takes the place of any WebSocket header of that name.
    pub headers: Vec<(String, String)>,
    /// It takes the place of `kcp.conv` or `enet.data`.
    pub number: Option<u32>,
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

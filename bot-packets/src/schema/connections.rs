//! A protocol's `[connections]`: the same packets, over another transport or in another framing.

use super::manifest::Manifest;
use super::{Protocol, SchemaError, did_you_mean};

impl Protocol {
    /// The protocol that its `[connections.NAME]` speaks, which users call `PROTOCOL#NAME`.
    pub(super) fn into_connection(mut self, name: &str) -> Result<Protocol, SchemaError> {
        let invalid = |message| SchemaError::Manifest { file: self.name.clone(), message };
        let mut whole = self.manifest;
        let Some(own) = whole.connections.remove(name) else {
            let hint = did_you_mean(name, whole.connections.keys().map(String::as_str));
            return Err(invalid(format!("there is no `[connections.{name}]`{hint}")));
        };
        if let Some(key) = own.shared_key() {
            return Err(invalid(format!("`[connections.{name}]` cannot have `{key}`, which all connections share")));
        }
        // Packets have either ids or conditions, and they are the same packets.
        let matches = |manifest: &Manifest| manifest.framing.id.as_deref() == Some("match");
        if matches(&own) != matches(&whole) {
            return Err(invalid(format!(
                "`[connections.{name}]` and the protocol must both have `id = \"match\"`, or neither"
            )));
        }
        self.manifest = Manifest {
            name: whole.name,
            number: whole.number,
            byte_order: whole.byte_order,
            encoding: own.encoding.or(whole.encoding),
            rules: whole.rules,
            requests: whole.requests,
            session: whole.session,
            patch: whole.patch,
            game: whole.game,
            limits: whole.limits,
            ..own
        };
        self.name = format!("{}#{name}", self.name);
        Ok(self)
    }
}

impl Manifest {
    /// The first key that it sets, of those that belong to the packets or the session.
    fn shared_key(&self) -> Option<&'static str> {
        let keys = [
            ("name", self.name.is_some()),
            ("extends", self.extends.is_some()),
            ("number", self.number.is_some()),
            ("byte_order", self.byte_order.is_some()),
            ("protobuf", self.protobuf.is_some()),
            ("rules", !self.rules.is_empty()),
            ("requests", self.requests.is_some()),
            ("session", self.session.is_some()),
            ("patch", self.patch.is_some()),
            ("game", !self.game.is_empty()),
            ("limits", !self.limits.is_empty()),
            ("connections", !self.connections.is_empty()),
        ];
        keys.into_iter().find(|(_, is_set)| *is_set).map(|(key, _)| key)
    }
}

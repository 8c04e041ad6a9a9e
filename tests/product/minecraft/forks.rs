//! A fork that lacks what the session needs in its release is refused.

/// What is said about a fork with these packets in the play state; empty if it is accepted.
fn complaint(version: &str, packets: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("protocol.toml"), format!("extends = 'minecraft@{version}'")).unwrap();
    std::fs::write(folder.path().join("packets.wire"), format!("state play\n{packets}\n")).unwrap();
    let dialect = bot_core::load_protocol(folder.path().to_str().unwrap()).unwrap();
    bot_core::games::check_packets(&dialect.protocol).err().map(|error| error.to_string()).unwrap_or_default()
}

#[test]
fn a_field_or_packet_is_needed_in_just_the_releases_that_have_it() {
    let no_teleport_id = "server packet position { x: f64, y: f64, z: f64, yaw: f32, pitch: f32, flags: i8 }";
    assert_eq!(complaint("1.8.9", no_teleport_id), "");
    for (version, packets, named) in [
        ("1.12.2", no_teleport_id, "teleportId"),
        ("1.12.2", "remove server packet spawn_entity_living", "spawn_entity_living"),
        ("1.21.4", "remove client packet tick_end", "tick_end"),
        ("1.21.4", "server packet update_health { hp: f32, food: varint, foodSaturation: f32 }", "`health`"),
        ("1.21.4", "client packet arm_animation { hand: varint, force: u8 }", "`force`"),
    ] {
        let complaint = complaint(version, packets);
        assert!(complaint.contains(named), "{version}, {packets}: {complaint}");
    }
}

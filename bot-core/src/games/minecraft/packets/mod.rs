//! Every packet and field that the session reads or sends, with the releases that have it.

pub mod blocks;
pub mod chat;
pub mod entities;
pub mod items;
pub mod login;
pub mod movement;
pub mod play;
pub mod screen;
pub mod signing;
pub mod terrain;

use bot_packets::bind::Spec;

pub const ALL: &[&[&Spec]] = &[
    blocks::PACKETS,
    chat::PACKETS,
    entities::PACKETS,
    items::PACKETS,
    login::PACKETS,
    movement::PACKETS,
    play::PACKETS,
    screen::PACKETS,
    signing::PACKETS,
    terrain::PACKETS,
];

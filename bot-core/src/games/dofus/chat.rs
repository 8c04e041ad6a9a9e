//! What players and the server say, as plain text.

use bot_packets::Packet;

use super::number;
use crate::Event;

pub(super) const WANTED: &[&str] = &["ChatServerMessage", "TextInformationMessage"];

pub(super) fn spoken(packet: &Packet) -> Event {
    let text = |field| packet.get(field).as_str().unwrap_or_default().to_owned();
    Event::Chat { text: text("content"), sender: Some(text("senderName")) }
}

/// Text number 0 is just its first parameter, which is how emulators speak. The others are in the client's files.
pub(super) fn notice(packet: &Packet) -> Option<Event> {
    let html = packet.get("parameters").children().next().filter(|_| number(packet.get("msgId")) == 0)?.as_str()?;
    Some(Event::Chat { text: plain(html), sender: None })
}

fn plain(html: &str) -> String {
    let mut pieces = html.split('<');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('>') {
            Some((tag, after)) if tag.trim_start_matches('/').starts_with(char::is_alphabetic) => text += after,
            _ => text.extend(["<", piece]),
        }
    }
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

#[test]
fn markup_is_dropped_and_other_brackets_stay() {
    assert_eq!(plain("<font color=\"#FF\"><b>1 < 2</b> &lt;3 &amp;lt;</font>"), "1 < 2 <3 &lt;");
}

//! What players and the server say, as plain text.

use bot_packets::{Packet, Value};

use super::data::{Data, Named, notice_key};
use super::number;
use crate::Event;

pub(super) const WANTED: &[&str] = &["ChatServerMessage", "TextInformationMessage"];

pub(super) fn spoken(packet: &Packet) -> Event {
    let text = |field| packet.get(field).as_str().unwrap_or_default().to_owned();
    Event::Chat { text: text("content"), sender: Some(text("senderName")) }
}

/// Text number 0 is just its first parameter, which is how emulators speak. The others need the client's data.
pub(super) fn notice(packet: &Packet, data: &Data) -> Option<Event> {
    let template = match number(packet.get("msgId")) {
        0 if packet.get("parameters").children().next().is_some() => "%1".into(),
        id => data.known(Named::Notice, notice_key(number(packet.get("msgType")), id))?,
    };
    Some(Event::Chat { text: fill(&template, '%', packet.get("parameters")), sender: None })
}

/// Puts parameters in the place of `%1` to `%9`, or of another mark, and drops the markup.
pub(super) fn fill(template: &str, mark: char, parameters: Value) -> String {
    let mut pieces = template.split(mark);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let index = piece.chars().next().and_then(|digit| digit.to_digit(10)?.checked_sub(1));
        match index.and_then(|index| parameters.children().nth(index as usize)?.as_str()) {
            Some(parameter) => text.extend([parameter, &piece[1..]]),
            None => text += &format!("{mark}{piece}"),
        }
    }
    plain(&text)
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

//! What players and the server say, as plain text.

use super::data::{Data, Named, notice_key};
use super::packets::playing::{Notice, Spoken};
use crate::{ChatKind, Event, Link};

// Channels.
const TEAM: i64 = 1;
const GUILD: i64 = 2;
const PARTY: i64 = 4;
const PRIVATE: i64 = 9;
const INFORMATION: i64 = 10;

pub(super) fn spoken(line: Spoken, link: &mut Link) {
    let kind = match line.channel() {
        TEAM | PARTY => ChatKind::Party,
        GUILD => ChatKind::Guild,
        PRIVATE => ChatKind::Whisper,
        INFORMATION => ChatKind::System,
        _ => ChatKind::Public,
    };
    link.emit(Event::Chat { text: unescape(line.text()), sender: Some(line.sender().into()), kind, number: None });
}

/// Text number 0 is just its first parameter, which is how emulators speak.
pub(super) fn free_text(notice: Notice) -> Option<String> {
    notice.parameters().next().filter(|_| notice.id() == 0).map(plain)
}

/// The numbered texts need the client's data.
pub(super) fn announced(notice: Notice, data: &Data, link: &mut Link) {
    let numbered = || {
        let template = data.known(Named::Notice, notice_key(notice.kind(), notice.id()))?;
        Some(fill(&template, '%', notice.parameters()))
    };
    if let Some(text) = free_text(notice).or_else(numbered) {
        link.emit(Event::Chat { number: None, text, sender: None, kind: ChatKind::System });
    }
}

/// Puts parameters in the place of `%1` to `%9`, or of another mark, and drops the markup.
pub(super) fn fill<'a>(template: &str, mark: char, parameters: impl Iterator<Item = &'a str> + Clone) -> String {
    let mut pieces = template.split(mark);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let digit = piece.chars().next().and_then(|first| first.to_digit(10));
        let index = digit.and_then(|digit| digit.checked_sub(1));
        if let Some(parameter) = index.and_then(|index| parameters.clone().nth(index as usize)) {
            text += parameter;
            text += &piece[1..];
        } else {
            text.push(mark);
            text += piece;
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
    unescape(&text)
}

/// A client shows chat as HTML, so Stump escapes what players say.
fn unescape(text: &str) -> String {
    if !text.contains('&') {
        return text.into();
    }
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

#[test]
fn markup_is_dropped_and_other_brackets_stay() {
    assert_eq!(plain("<font color=\"#FF\"><b>1 < 2</b> &lt;3 &amp;lt;</font>"), "1 < 2 <3 &lt;");
}

//! The words around the bytes of a dump, and the sender that they name.
//!
//! A label is made of a few known words. A sentence that only mentions the client or the server names no sender.

use bot_packets::Side;

/// Words that labels and log lines hold beside the sender.
const FILLERS: &str = "a an the to from by at of packet packets pkt frame message msg data payload hex dump raw byte \
    bytes len length size id opcode op request response reply answer dir direction conn connection tcp udp ms am pm \
    utc trace debug info jan feb mar apr may jun jul aug sep oct nov dec";
/// Words that make a line a sentence, even if it starts like a label.
const PROSE: &str = "is are was were be not no never will would should has have had only but because omitted missing";

/// Who sent a dump.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sender {
    Side(Side),
    /// Whoever wrote the log, as in "sent".
    Writer,
    /// The other end, as in "received".
    Peer,
}

#[derive(Clone, Copy, PartialEq)]
enum Word<'a> {
    Side(Side),
    /// Such as `c2s`, with its sender.
    Direction(Side),
    RightArrow,
    LeftArrow,
    Sent,
    Received,
    Filler(&'a str),
    Other(&'a str),
}

/// Whether `word` is in a list that has spaces between its words.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

fn word(text: &str) -> Word<'_> {
    match text.to_lowercase().as_str() {
        "c" | "client" | "cli" => Word::Side(Side::Client),
        "s" | "server" | "srv" => Word::Side(Side::Server),
        "c2s" | "cs" | "ctos" | "cmsg" | "serverbound" | "peer0" => Word::Direction(Side::Client),
        "s2c" | "sc" | "stoc" | "smsg" | "clientbound" | "peer1" => Word::Direction(Side::Server),
        "send" | "sends" | "sent" | "sending" | "tx" | "outgoing" | "outbound" | "write" => Word::Sent,
        "recv" | "receive" | "receives" | "received" | "rx" | "incoming" | "inbound" | "read" => Word::Received,
        // In small letters these two are more often prose.
        _ if text == "OUT" => Word::Sent,
        _ if text == "IN" => Word::Received,
        _ if text.starts_with(|it: char| it.is_ascii_digit()) || is_among(FILLERS, text) => Word::Filler(text),
        _ => Word::Other(text),
    }
}

fn words(text: &str) -> Vec<Word<'_>> {
    let is_letter = |it: char| it.is_alphanumeric() || it == '\'' || it == '’';
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|it| !is_letter(it)).unwrap_or(rest.len());
        match first {
            _ if length > 0 => words.push(word(&rest[..length])),
            '>' | '→' | '⇒' => words.push(Word::RightArrow),
            '<' | '←' | '⇐' => words.push(Word::LeftArrow),
            _ => {}
        }
        rest = &rest[length.max(first.len_utf8())..];
    }
    words.dedup();
    words
}

fn is_known(word: &Word) -> bool {
    !matches!(word, Word::Other(_))
}

/// The sender in `c2s`, `S -> C` or `client to server`, where both ends are named.
fn direction(words: &[Word]) -> Option<Side> {
    let words: Vec<&Word> =
        words.iter().filter(|it| !matches!(it, Word::Filler(text) if !is_among("to", text))).collect();
    (0..words.len()).find_map(|at| match words[at..] {
        [Word::Direction(side), ..] => Some(*side),
        [Word::Side(from), Word::RightArrow | Word::Filler(_), Word::Side(to), ..]
        | [Word::Side(to), Word::LeftArrow, Word::Side(from), ..] => (from != to).then_some(*from),
        _ => None,
    })
}

/// The sender that a phrase names, if all its words are known.
fn phrase(words: &[Word]) -> Option<Sender> {
    if !words.iter().all(is_known) {
        return None;
    } else if let Some(side) = direction(words) {
        return Some(Sender::Side(side));
    }
    let Some((at, side)) = words.iter().enumerate().find_map(|(at, word)| match word {
        Word::Side(side) => Some((at, *side)),
        _ => None,
    }) else {
        return words.iter().find_map(|word| match word {
            Word::Sent | Word::RightArrow => Some(Sender::Writer),
            Word::Received | Word::LeftArrow => Some(Sender::Peer),
            _ => None,
        });
    };
    let before = words[..at].iter().rfind(|it| !matches!(it, Word::Filler(text) if is_among("the", text)));
    let is_receiver = match (before, words.get(at + 1)) {
        (Some(Word::Filler(text)), _) if is_among("to", text) => true,
        (Some(Word::Filler(text)), _) if is_among("from", text) => false,
        (Some(Word::Filler(text)), _) if is_among("by", text) => words.contains(&Word::Received),
        // As in `<server>`.
        (Some(Word::LeftArrow), _) => false,
        (Some(Word::RightArrow), _) | (_, Some(Word::LeftArrow | Word::Received)) => true,
        _ => false,
    };
    Some(Sender::Side(if is_receiver { side.other() } else { side }))
}

/// A line's text outside square brackets, and what each pair holds that only known words come before.
fn brackets(text: &str) -> (String, Vec<&str>) {
    let mut outside = String::new();
    let mut leading = Vec::new();
    let mut is_leading = true;
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('[')
        && let Some((inside, after)) = after.split_once(']')
    {
        is_leading &= words(before).iter().all(is_known);
        if is_leading {
            leading.push(inside);
        }
        outside.push_str(before);
        outside.push(' ');
        rest = after;
    }
    (outside + rest, leading)
}

/// The sender that a line, or the start of one, names.
pub(super) fn sender(text: &str) -> Option<Sender> {
    let (outside, leading) = brackets(text);
    let all = words(text);
    let is_sentence = all.iter().any(|it| matches!(it, Word::Other(text) if is_among(PROSE, text)));
    if let Some(side) = direction(&all).filter(|_| !is_sentence && starts_with_direction(&all, &words(&outside))) {
        return Some(Sender::Side(side));
    }
    let bracketed = leading.iter().filter_map(|inside| phrase(&words(inside)));
    let mut named: Vec<Sender> = bracketed.collect();
    if !describes_a_side(&outside) {
        named.extend(phrase(&words(&outside)));
    }
    // Emulators name their packets `C_LOGIN` and `S_CHAT`.
    match outside.trim_start().get(..2) {
        Some("C_") => named.push(Sender::Side(Side::Client)),
        Some("S_") => named.push(Sender::Side(Side::Server)),
        _ => {}
    }
    named.iter().find(|it| matches!(it, Sender::Side(_))).or(named.first()).copied()
}

/// Whether the text gives an address or a version, as in `Server: 10.0.0.1`.
fn describes_a_side(text: &str) -> bool {
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        [side, value] => mentions_a_side(side) && value.matches('.').count() >= 2,
        _ => false,
    }
}

/// Whether only known words, and what a logger puts in brackets, come before the direction.
fn starts_with_direction(all: &[Word], outside_brackets: &[Word]) -> bool {
    [all, outside_brackets].into_iter().any(|words| {
        let known = words.iter().take_while(|it| is_known(it)).count();
        direction(&words[..known]).is_some()
    })
}

/// The sender that a comment on a line of its own names. It may add a packet's name, but no more.
pub(super) fn sender_in_comment(text: &str) -> Option<Sender> {
    let unknown = words(text).iter().filter(|it| !is_known(it)).count();
    sender(text).filter(|it| matches!(it, Sender::Side(_)) && unknown <= 2)
}

/// The sender in a text that is nothing but a direction, such as `S -> C`.
pub(super) fn bare_direction(text: &str) -> Option<Sender> {
    let words = words(text);
    direction(&words).filter(|_| words.iter().all(is_known)).map(Sender::Side)
}

/// The sender in the name of a C array, such as `s2c_1` or Wireshark's `peer1_0`.
pub(super) fn sender_in_name(declaration: &str) -> Option<Sender> {
    direction(&words(declaration)).map(Sender::Side)
}

pub(super) fn mentions_a_side(text: &str) -> bool {
    words(text).iter().any(|it| matches!(it, Word::Side(_) | Word::Direction(_)))
}

/// Whether a text is known to lead up to traffic: a sender, a time, a length and the like.
pub(super) fn introduces_bytes(text: &str) -> bool {
    words(&brackets(text).0).iter().all(is_known) || sender(text).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_name_their_sender() {
        for label in [
            "s2c",
            "S -> C:",
            "C <- S",
            "[Server -> Client]",
            "[C] <-- [S]",
            "server to client",
            "sent to the client:",
            "Received from server (13 bytes)",
            "client received",
            "[Server] opcode = 12 (S_CHAT)",
            "2027-01-02 12:00:01.5 [net-1] DEBUG S→C UserLocation x=3",
            "[12:00:01] [main] [S] anything",
            "S_OPCODE_CHAT",
            "<server>",
            "clientbound",
        ] {
            assert_eq!(sender(label), Some(Sender::Side(Side::Server)), "{label}");
        }
    }

    #[test]
    fn remarks_name_none() {
        for remark in [
            "the server answers this with a location",
            "captured on my server",
            "it's the second step",
            "that's all",
            "Server: Crystal, build 5",
            "no reply from server",
            "s2c packets are left out",
            "plan C",
            "in C",
            "Server: 10.0.0.1:7000",
            "IP 10.0.0.1.40000 > 10.0.0.2.7000: Flags [S], length 0",
        ] {
            assert_eq!(sender(remark), None, "{remark}");
        }
    }
}

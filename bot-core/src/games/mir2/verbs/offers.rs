//! `accept` and `decline`, and waiting for another player's answer.

use std::time::Duration;

use super::reply::{Watch, reply_or_silence};
use super::{Mir2Bot, trade};
use crate::games::mir2::chat::NOTICE;
use crate::games::mir2::packets::{ChatLine, MemberAdded, TradeBegun};
use crate::games::mir2::session::Mir2Session;
use crate::kit::verbs::{Accept, Decline, refused};
use crate::{Failure, Link, OfferKind, Outcome, Verb, cause};

bot_packets::packets! {
    client PartyAnswer = "GroupInvite" { is_yes: bool = "AcceptInvite" }
    client TradeAnswer = "TradeReply" { is_yes: bool = "AcceptInvite" }
}

/// A stock server ignores an offer within 2 s of the last of its kind.
pub(super) const OFFERS_APART: Duration = Duration::from_millis(2200);
/// How long a player is given to answer.
pub(super) const PATIENCE_WITH_PLAYER: Duration = Duration::from_secs(30);

pub(super) async fn accept(bot: &Mir2Bot, _: Accept) -> Outcome {
    const WITHDRAWN: &str = "the offer no longer stands";
    match bot.with(|session, link| answer(true, session, link))? {
        OfferKind::Party => {
            // The bot's own name ends the list of members.
            let joined = reply_or_silence(bot, |watch| {
                watch.on::<MemberAdded>(|member, _, link| {
                    (link.world()?.status.name.as_deref() == Some(member.name())).then_some(Ok(()))
                })
            });
            joined.await?.explained::<Accept>(WITHDRAWN)
        }
        OfferKind::Trade => {
            let trade = trade::Open::new(bot);
            let begun = reply_or_silence(bot, |watch| watch.on::<TradeBegun>(|_, _, _| Some(Ok(()))));
            begun.await?.explained::<Accept>(WITHDRAWN)?;
            trade.conclude::<Accept>().await
        }
    }
}

pub(super) async fn decline(bot: &Mir2Bot, _: Decline) -> Outcome {
    bot.with(|session, link| answer(false, session, link)).map(drop)
}

fn answer(is_yes: bool, session: &mut Mir2Session, link: &mut Link) -> Outcome<OfferKind> {
    let kind = session.tracker().company.take_offer().ok_or_else(|| Failure::denied("there is no offer to answer"))?;
    match kind {
        OfferKind::Party => link.send(PartyAnswer { is_yes })?,
        OfferKind::Trade => link.send(TradeAnswer { is_yes })?,
    }
    Ok(kind)
}

/// Waits for a player's yes. Their no comes as a notice, which in any language holds their name.
pub(super) async fn await_player<V: Verb>(yes: Watch<'_, ()>, name: &str) -> Outcome {
    let wanted = name.to_lowercase();
    let answer = yes.on::<ChatLine>(move |line, _, _| {
        (line.kind() == NOTICE && line.text().to_lowercase().contains(&wanted)).then(|| Err(Some(line.text().into())))
    });
    match answer.await? {
        Some(answer) => answer.map_err(|notice| refused::<V>(notice.unwrap_or_default())),
        None => Err(Failure::new(cause::TIMEOUT, format!("`{name}` did not answer `{}`", V::SPEC.name))),
    }
}

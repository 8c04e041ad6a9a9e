//! `invite`, `party`, `leave_party`, `accept` and `decline`

use super::{PATIENCE_WITH_PLAYERS, Player, answer_unless, answer_within, done_if, pace, request, trade, walk_up_to};
use crate::games::lineage::company::Offer;
use crate::games::lineage::messages::{IN_A_PARTY, NOT_THE_LEADER, PARTY_DECLINED, PARTY_FULL, TOO_FAR_TO_INVITE};
use crate::games::lineage::packets::{AskIntoParty, QuitParty, Reply};
use crate::kit::verbs::{Accept, Decline, Invite, LeaveParty, Member, Party, unanswered};
use crate::world::Kind;
use crate::{EntityId, Failure, OfferKind, Outcome, cause};

const REFUSALS: &[i64] = &[IN_A_PARTY, NOT_THE_LEADER, PARTY_FULL, PARTY_DECLINED, TOO_FAR_TO_INVITE];
/// The server allows 7, and the other may take a step or two meanwhile.
const INVITING_DISTANCE: f64 = 5.0;

pub(super) async fn invite(bot: &Player, Invite { name }: Invite) -> Outcome {
    if bot.with(|session, _| Ok(session.character().company.has_member(&name)))? {
        return Ok(());
    }
    let player = bot.world(|world| {
        world.entities().find(|it| it.kind == Kind::Player && it.name.eq_ignore_ascii_case(&name)).map(|it| it.id)
    })?;
    let player = player.ok_or_else(|| Failure::new(cause::GONE, format!("`{name}` must be in view to be invited")))?;
    // A bot that is near enough goes on with what it was doing.
    if bot.require_near(EntityId(player), INVITING_DISTANCE).is_err() {
        walk_up_to(bot, EntityId(player), INVITING_DISTANCE).await?;
    }
    pace(bot).await?;
    request(bot, AskIntoParty { target_id: player })?;
    let answer = answer_within::<Invite, _>(bot, PATIENCE_WITH_PLAYERS, REFUSALS)
        .when(move |session, _| done_if(session.character().company.has_member(&name)))
        .await?;
    answer.unwrap_or_else(|| Err(Failure::new(cause::TIMEOUT, "that player did not answer the invitation")))
}

pub(super) async fn party(bot: &Player, _: Party) -> Outcome<Vec<Member>> {
    bot.with(|session, link| {
        let is_in_view = |id: &i64| link.world().is_some_and(|world| world.entity(*id).is_some());
        let members = session.character().company.members.iter();
        Ok(members.map(|member| Member { id: member.id.filter(is_in_view), ..member.clone() }).collect())
    })
}

pub(super) async fn leave_party(bot: &Player, _: LeaveParty) -> Outcome {
    pace(bot).await?;
    if bot.with(|session, _| Ok(session.character().company.members.is_empty()))? {
        return Ok(());
    }
    request(bot, QuitParty {})?;
    let answer = answer_unless::<LeaveParty, _>(bot, &[])
        .when(|session, _| done_if(session.character().company.members.is_empty()))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<LeaveParty>()))
}

async fn reply(bot: &Player, is_yes: bool) -> Outcome<Offer> {
    pace(bot).await?;
    let offer = bot.with(|session, _| Ok(session.character().company.offer.take()))?;
    let offer = offer.ok_or_else(|| Failure::new(cause::GONE, "no offer is waiting for an answer"))?;
    request(bot, Reply { serial: offer.serial, message_id: offer.message_id, answer: is_yes.into() })?;
    Ok(offer)
}

pub(super) async fn accept(bot: &Player, _: Accept) -> Outcome {
    let offer = reply(bot, true).await?;
    if offer.kind == OfferKind::Trade {
        return trade::take_what_is_given(bot).await;
    }
    let answer = answer_unless::<Accept, _>(bot, &[])
        .when(move |session, _| done_if(session.character().company.has_member(&offer.from)))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<Accept>()))
}

/// The server tells only the other player.
pub(super) async fn decline(bot: &Player, _: Decline) -> Outcome {
    reply(bot, false).await.map(drop)
}

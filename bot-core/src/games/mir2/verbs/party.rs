//! `invite`, `party` and `leave_party`

use super::Mir2Bot;
use super::offers::{OFFERS_APART, PATIENCE_WITH_PLAYER, await_player};
use super::reply::{reply, reply_or_silence};
use crate::Outcome;
use crate::games::mir2::packets::{AllowParties, PartiesAllowed, PartyEnded};
use crate::kit::verbs::{Invite, LeaveParty, Member, Party};
use crate::world::Kind;

bot_packets::packets! {
    client Invitation<'a> = "AddMember" { name: &'a str = "Name" }
}

pub(super) async fn invite(bot: &Mir2Bot, Invite { name }: Invite) -> Outcome {
    bot.with(|session, _| session.require_world())?;
    if bot.with(|session, _| Ok(session.tracker().company.has(&name)))? {
        return Ok(());
    }
    bot.pace(|session, _| session.tracker().company.next_invitation).await?;
    bot.with(|session, link| {
        session.tracker().company.next_invitation = Some(link.now() + OFFERS_APART);
        link.send(Invitation { name: &name })
    })?;
    // Passing an invitation on makes the server allow parties for the one who sent it.
    let passed_on = reply_or_silence(bot, |watch| watch.on::<PartiesAllowed>(|_, _, _| Some(Ok(()))));
    passed_on.await?.explained::<Invite>("it follows another invitation too soon")?;
    let guest = name.clone();
    let joined = bot
        .answer(PATIENCE_WITH_PLAYER)
        .when(move |session, _| session.tracker().company.has(&guest).then_some(Ok(())));
    await_player::<Invite>(joined, &name).await
}

pub(super) async fn party(bot: &Mir2Bot, _: Party) -> Outcome<Vec<Member>> {
    let names = bot.with(|session, _| Ok(session.tracker().company.members.clone()))?;
    bot.world(|world| {
        let others = names.into_iter().filter(|name| world.status.name.as_ref() != Some(name));
        let member = |name: String| {
            let entity = world.entities().find(|entity| entity.kind == Kind::Player && entity.name == name);
            Member { name, id: entity.map(|entity| entity.id), health: entity.and_then(|entity| entity.health) }
        };
        others.map(member).collect()
    })
}

/// The game has no request for this but to refuse parties altogether.
pub(super) async fn leave_party(bot: &Mir2Bot, _: LeaveParty) -> Outcome {
    if bot.with(|session, _| Ok(session.tracker().company.members.is_empty()))? {
        return Ok(());
    }
    bot.with(|session, link| {
        session.tracker().company.takes_offers = false;
        link.send(AllowParties { is_allowed: false })
    })?;
    reply(bot, |watch| watch.on::<PartyEnded>(|_, _, _| Some(Ok(())))).await?.required::<LeaveParty>()
}

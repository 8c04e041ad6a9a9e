//! `invite`, `accept`, `decline`, `party` and `leave_party`

use super::Bot;
use super::whisper::receiver;
use crate::games::dofus::packets::party::{
    AcceptInvitation, AskToLeave, GuestDeclined, PartyRefused, RefuseInvitation, SendInvitation,
};
use crate::kit::verbs::{Accept, Decline, Invite, LeaveParty, Member, PATIENCE, Party, refused, unanswered};
use crate::{EntityId, Failure, LONGEST_WAIT, Outcome, Verb, cause};

/// A player may think for as long as the verb's timeout allows.
pub(super) async fn invite(bot: &Bot, Invite { name }: Invite) -> Outcome {
    if bot.with(|session, _| Ok(session.company.has_member(&name)))? {
        return Ok(());
    }
    bot.with(|_, link| link.send(SendInvitation { guest: receiver(&name, link) }))?;
    let guest = name.clone();
    let answer = bot
        .answer(LONGEST_WAIT)
        .when(move |session, _| session.company.has_member(&name).then_some(Ok(())))
        .on::<GuestDeclined>(move |it, session, _| {
            let is_ours = session.company.is_guest_named(it.guest(), &guest);
            is_ours.then(|| Err(Failure::denied(format!("{guest} has declined"))))
        })
        .on::<PartyRefused>(|refusal, _, _| Some(Err(failure::<Invite>(refusal))))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<Invite>()))
}

fn take_invitation(bot: &Bot) -> Outcome<i64> {
    let invitation = bot.with(|session, _| Ok(session.company.invitation.take()))?;
    invitation.ok_or_else(|| Failure::new(cause::GONE, "no offer is open"))
}

pub(super) async fn accept(bot: &Bot, _: Accept) -> Outcome {
    let party = take_invitation(bot)?;
    bot.with(|_, link| link.send(AcceptInvitation { party }))?;
    let answer = bot
        .answer(PATIENCE)
        .when(move |session, _| (session.company.party == Some(party)).then_some(Ok(())))
        .on::<PartyRefused>(|refusal, _, _| Some(Err(failure::<Accept>(refusal))))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<Accept>()))
}

/// The server cannot refuse this, so nothing is waited for.
pub(super) async fn decline(bot: &Bot, _: Decline) -> Outcome {
    let party = take_invitation(bot)?;
    bot.with(|_, link| link.send(RefuseInvitation { party }))
}

pub(super) async fn party(bot: &Bot, _: Party) -> Outcome<Vec<Member>> {
    let mut members = bot.with(|session, _| Ok(session.company.members.clone()))?;
    for member in &mut members {
        member.id = member.id.filter(|&id| bot.living(EntityId(id)).is_ok());
    }
    Ok(members)
}

pub(super) async fn leave_party(bot: &Bot, _: LeaveParty) -> Outcome {
    let Some(party) = bot.with(|session, _| Ok(session.company.party))? else { return Ok(()) };
    bot.with(|_, link| link.send(AskToLeave { party }))?;
    let left = bot.answer(PATIENCE).when(move |session, _| (session.company.party != Some(party)).then_some(()));
    left.await?.ok_or_else(unanswered::<LeaveParty>)
}

fn failure<V: Verb>(refusal: PartyRefused) -> Failure {
    match refusal.reason() {
        1 => Failure::new(cause::GONE, "no player of that name is online"),
        2 => Failure::new(cause::GONE, "the party no longer exists"),
        3 => refused::<V>("the party is full"),
        4 => refused::<V>("the player is busy"),
        6 => refused::<V>("the player is already invited"),
        code => refused::<V>(format!("party error {code}")),
    }
}

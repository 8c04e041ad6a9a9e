//! `quests`, `accept_quest` and `finish_quest`

use super::reply::{catch_up, reply_or_silence};
use super::talk::TALKING_DISTANCE;
use super::{Mir2Bot, leave_dialogue, require_life};
use crate::bot::verb::bot_verb;
use crate::games::mir2::quests::{Quest, QuestState};
use crate::kit::choosing::index_of_name;
use crate::{EntityId, Failure, ItemChoice, Outcome, Part, VerbOutput, cause};

bot_packets::packets! {
    client Take = "AcceptQuest" { npc: i64 = "NPCIndex", quest: i64 = "QuestIndex" }
    client HandIn = "FinishQuest" { quest: i64 = "QuestIndex", reward: i64 = "SelectedItemIndex" }
}

bot_verb! {
    /// The quests that the character can accept, has taken or has finished.
    pub struct Quests = quests() {} -> Vec<Quest>, outlives_death: true, only_looks: true
}

bot_verb! {
    /// Walks up to the NPC in view that gives a quest, and takes it. Nothing changes if it is taken already.
    pub struct AcceptQuest = accept_quest(quest: ItemChoice) {} -> ()
}

bot_verb! {
    /// Walks up to the NPC in view that takes a quest back, and hands it in. `reward` is one of its `choices`, by
    /// default the first.
    pub struct FinishQuest = finish_quest(quest: ItemChoice, reward: Option<String> = None) {} -> ()
}

impl VerbOutput for Vec<Quest> {
    const LUA_TYPE: &'static str = "{ id: integer, name: string, state: string, tasks: string[], giver: integer, \
                                    taker: integer, choices: string[] }[]";
}

const NO_REWARD: i64 = -1;

pub(super) async fn quests(bot: &Mir2Bot, _: Quests) -> Outcome<Vec<Quest>> {
    bot.with(|session, _| {
        let tracker = session.tracker();
        Ok(tracker.quests.shown(tracker.vitals.character))
    })
}

pub(super) async fn accept_quest(bot: &Mir2Bot, order: AcceptQuest) -> Outcome {
    let quest = find(bot, &order.quest).await?;
    match quest.state {
        QuestState::Available => {}
        QuestState::Taken | QuestState::Ready => return Ok(()),
        QuestState::Finished => return Err(Failure::denied(format!("`{}` is finished already", quest.name))),
    }
    go_to(bot, quest.giver, &quest).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    let id = quest.id;
    bot.with(|session, link| {
        leave_dialogue(session);
        link.send(Take { npc: quest.giver, quest: id })
    })?;
    let taken = reply_or_silence(bot, |watch| {
        watch.when(move |session, _| session.tracker().quests.is_taken(id).then_some(Ok(())))
    });
    taken.await?.required::<AcceptQuest>()
}

pub(super) async fn finish_quest(bot: &Mir2Bot, order: FinishQuest) -> Outcome {
    let quest = find(bot, &order.quest).await?;
    match quest.state {
        QuestState::Ready => {}
        QuestState::Taken => {
            return Err(Failure::denied(format!("`{}` is not done yet: {}", quest.name, quest.tasks.join("; "))));
        }
        _ => return Err(Failure::denied(format!("the character is not on the quest `{}`", quest.name))),
    }
    let reward = match &order.reward {
        Some(wanted) => {
            let missing = || Failure::new(cause::NO_ITEM, format!("`{wanted}` is not a reward of `{}`", quest.name));
            index_of_name(quest.choices.iter(), wanted).ok_or_else(missing)? as i64
        }
        None if quest.choices.is_empty() => NO_REWARD,
        None => 0,
    };
    go_to(bot, quest.taker, &quest).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    let id = quest.id;
    bot.with(|session, link| {
        leave_dialogue(session);
        link.send(HandIn { quest: id, reward })
    })?;
    let finished = reply_or_silence(bot, |watch| {
        watch.when(move |session, _| (!session.tracker().quests.is_taken(id)).then_some(Ok(())))
    });
    finished.await?.required::<FinishQuest>()?;
    // The rewards follow in packets of their own, and nothing marks the last of them.
    catch_up(bot).await
}

async fn find(bot: &Mir2Bot, choice: &ItemChoice) -> Outcome<Quest> {
    require_life(bot)?;
    let mut quests = quests(bot, Quests {}).await?;
    let (place, called) = match choice {
        ItemChoice::Id(id) => (quests.iter().position(|quest| quest.id == *id), id.to_string()),
        ItemChoice::Name(name) => (index_of_name(quests.iter().map(|quest| &quest.name), name), name.clone()),
    };
    let place = place.ok_or_else(|| Failure::denied(format!("no quest `{called}` is open to the character")))?;
    Ok(quests.swap_remove(place))
}

async fn go_to(bot: &Mir2Bot, npc: i64, quest: &Quest) -> Outcome {
    if bot.living(EntityId(npc)).is_err() {
        return Err(Failure::new(cause::GONE, format!("the NPC for `{}` is not in view", quest.name)));
    }
    bot.approach(EntityId(npc), TALKING_DISTANCE).await
}

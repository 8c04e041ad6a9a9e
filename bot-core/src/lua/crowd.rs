//! The functions under `bot:at_rate` and `bot:meet`. `crowd.lua` has checked their arguments' types.

use mlua::BorrowedStr;

use super::api::{Natives, duration};
use crate::Meeting;

pub(super) fn natives(natives: &Natives) -> mlua::Result<()> {
    natives.method("enter_rate", |_, it, (name, per_second, seconds): (BorrowedStr, f64, Option<f64>)| {
        it.bot.enter_rate(&name, per_second, seconds.map(duration).transpose()?).map(|()| true)
    })?;
    natives.method("next_action", |_, it, name: String| {
        let bot = it.bot.clone();
        let strand = it.running_handle();
        Ok(it.bot.begin_job(async move { bot.begin_next_action(&name, strand).await }))
    })?;
    natives.method("leave_rate", |_, it, name: BorrowedStr| {
        it.bot.leave_rate(&name);
        Ok(true)
    })?;
    natives.method("meet", |_, it, (name, bots, timeout, once): (String, Option<u64>, Option<f64>, bool)| {
        let bot = it.bot.clone();
        let meeting = Meeting { name, bots, timeout: timeout.map(duration).transpose()?, once };
        Ok(it.bot.begin_job(async move { bot.meet(meeting).await }))
    })
}

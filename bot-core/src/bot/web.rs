//! HTTP requests, and connections to a place of the bot's own.

use super::Waiting;
use crate::{Bot, DEFAULT_TIMEOUT, Destination, HttpRequest, HttpResponse};

impl Bot {
    /// Sends a request over the bot's own HTTP connections, and follows its redirects. The bot need not be connected.
    ///
    /// Every host on the way must be the target's or an [allowed](crate::Setup::allowed_hosts) one.
    pub fn http(&self, request: HttpRequest) -> Waiting<'_, HttpResponse> {
        Waiting::new(self.clone(), DEFAULT_TIMEOUT, async move |timeout| {
            let virtual_answer_time = self.link().virtual_answer_time();
            let exchange = self.state().link.http(request, timeout);
            match virtual_answer_time {
                Some(time) => futures::join!(exchange, self.sleep_until(time)).0,
                None => exchange.await,
            }
        })
    }

    /// [`Bot::connect`], with a target, a path or headers of this bot's own. Its present connection is closed first.
    pub fn connect_to(&self, destination: Destination) -> Waiting<'_, ()> {
        Waiting::new(self.clone(), DEFAULT_TIMEOUT, async move |timeout| {
            self.head_for(destination)?;
            self.connect().timeout(timeout).await
        })
    }

    /// [`Bot::join`], with a destination as for [`Bot::connect_to`].
    pub fn join_at(&self, destination: Destination) -> Waiting<'_, ()> {
        Waiting::new(self.clone(), DEFAULT_TIMEOUT, async move |timeout| {
            self.head_for(destination)?;
            self.join().timeout(timeout).await
        })
    }
}

//! The buffers for reading every frame of any number of connections.

use std::collections::BTreeMap;

use bot_packets::Side;

use crate::{Frame, FrameError, Inflater, Interest, Tally, Wire};

#[derive(Default)]
pub(crate) struct Everything {
    /// By the number of packets in a dialect, which is all that these two depend on.
    by_size: BTreeMap<usize, (Interest, Tally)>,
    inflater: Inflater,
}

impl Everything {
    /// [`Wire::read`], with no frame skipped.
    #[inline]
    pub fn read<'i: 'f, 'f>(
        &'f mut self,
        wire: &mut Wire,
        from: Side,
        input: &mut &'i mut [u8],
    ) -> Result<Option<Frame<'f>>, FrameError> {
        let schema = wire.dialect().schema();
        let fresh = || (Interest::all(schema), Tally::new(schema));
        let (all, tally) = self.by_size.entry(schema.packets().len()).or_insert_with(fresh);
        wire.read(from, input, all, tally, &mut self.inflater)
    }
}

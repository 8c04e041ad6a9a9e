//! A Dofus client's maps, tables and decompiled classes.

use std::io::Read;

use bot_core::games::parsers::dofus_files::{Archive, MapFile, Objects};
use bot_packets::games::dofus::Client;

use super::{Check, Target, pick, seed};
use crate::support::captures;

pub const DOFUS_CLIENT: Target =
    Target { name: "dofus_client", seeds, check: |mut input| pick(&mut input, &KINDS)?(input) };

const KINDS: [Check; 4] = [archive, map, table, class];

fn archive(file: &[u8]) -> Option<()> {
    let archive = Archive::read(file).ok()?;
    assert!(archive.entries.iter().map(|(_, entry)| entry.len()).sum::<usize>() <= file.len());
    archive.entries.iter().try_for_each(|(_, entry)| map(entry))
}

fn map(file: &[u8]) -> Option<()> {
    assert_eq!(MapFile::read(file, b"key").ok()?.cells.len(), 560);
    Some(())
}

fn table(file: &[u8]) -> Option<()> {
    let objects = Objects::read(file.into()).ok()?;
    assert!(objects.keys().take(64).all(|key| objects.get(key) != Ok(None)));
    Some(())
}

fn class(file: &[u8]) -> Option<()> {
    Client::default().add(file);
    Some(())
}

fn seeds() -> Vec<Vec<u8>> {
    let read = |name: &str| std::fs::read(captures::path(&format!("dofus/{name}"))).unwrap();
    let maps = read("maps/maps0.d2p");
    let mut seeds = vec![seed(&[0], &maps), seed(&[2], read("data/common/Npcs.d2o"))];
    // Damage to a compressed map seldom gets past zlib. Giny writes no checksum, so the stream ends in an error.
    for (_, entry) in Archive::read(&maps).unwrap().entries {
        let mut plain = Vec::new();
        let _ = flate2::read::ZlibDecoder::new(entry).read_to_end(&mut plain);
        seeds.push(seed(&[1], plain));
    }
    let class = "class A extends B { const protocolId:uint = 1; public var b:Vector.<C>; function getTypeId() {}
        /* é */ function serializeAs_A(o:O) { super.serializeAs_B(o); x = W.setFlag(x, 0, this.a); o.writeByte(x);
        if (this.c < 0x0) { throw 1; } else { o.writeVarInt(this.c); } if (this.d == null) { o.writeByte(0); }
        else { o.writeByte(1); this.d.serializeAs_C(o); }
        o.writeShort(this.b.length); while (i < 2) { (this.b[i] as C).serialize(o); throw 'a\\'b'; } } }";
    seeds.push(seed(&[3], class));
    seeds
}

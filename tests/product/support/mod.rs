pub mod captures;
pub mod pcap;
pub mod program;
pub mod scene;

//! Set-up and measurements that several test modules share.

pub(crate) mod assertions;
pub(crate) mod crowd;
pub(crate) mod frames;
pub(crate) mod update_lock;

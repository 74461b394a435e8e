//! Admission control: who a request is from, what it asks for, and whether a limit rejects it.

mod accounts;
mod client_address;
mod http_permit;
mod origin;
mod permits;
mod policy;
mod reject;
mod request;
mod rooms;
mod state;

pub use self::{
    client_address::{PROXY_HEADER, format_proxy_header},
    origin::Origin,
    permits::{ConnectionPermit, PermitPurpose},
    policy::AdmissionPolicy,
    reject::{RejectCounter, RejectReason},
    request::{ConnectRequest, JoinRequest, parse_resume_offer},
    rooms::{RoomEntry, RoomLease},
    state::Admission,
};

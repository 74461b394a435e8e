//! Integration tests of the server, one module per feature. They share a binary to keep builds short.

mod admin;
mod admission;
mod arena;
mod backpressure;
mod broadcast;
mod cli;
mod cluster;
mod disconnect;
mod fixtures;
mod forwarded_for;
mod interest_management;
mod interest_quotas;
mod invalid_input;
mod lenient_parsing;
mod limits;
#[cfg(unix)]
mod log_output;
mod overload;
mod pipeline;
mod protocol_doc;
mod resource_limits;
mod rfc_6455;
mod rooms;
mod runtime;
mod session_interruption;
mod session_resume;
mod settings;
mod ships;
mod spatial_index;
mod speed_limit;
mod static_files;
mod websocket;

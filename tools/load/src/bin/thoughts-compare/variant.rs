//! The servers that are compared.

use std::fmt;

/// A server with its settings.
#[derive(Clone, Copy)]
pub(crate) enum ServerVariant {
    Thoughts,
    /// The build of our server that `--baseline` names.
    Baseline,
    /// Batches updates for `batch_ms` before publishing them; 0 publishes immediately.
    Bun {
        batch_ms: u32,
    },
    Node,
}

/// A column of the table, which shows the best of its variants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ServerFamily {
    Thoughts,
    Baseline,
    Bun,
    Node,
}

impl ServerVariant {
    pub(crate) fn family(self) -> ServerFamily {
        match self {
            Self::Thoughts => ServerFamily::Thoughts,
            Self::Baseline => ServerFamily::Baseline,
            Self::Bun { .. } => ServerFamily::Bun,
            Self::Node => ServerFamily::Node,
        }
    }

    /// Describes the setting that distinguishes this variant within its family, if any.
    pub(crate) fn describe_setting(self) -> Option<String> {
        match self {
            Self::Bun { batch_ms } => Some(format!("batch {batch_ms} ms")),
            Self::Thoughts | Self::Baseline | Self::Node => None,
        }
    }
}

impl ServerFamily {
    pub(crate) const ALL: [Self; 4] = [Self::Thoughts, Self::Baseline, Self::Bun, Self::Node];

    /// The families that our server's figure is divided by, in the ratio columns.
    pub(crate) const REFERENCES: [Self; 2] = [Self::Baseline, Self::Bun];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Thoughts => "Thoughts",
            Self::Baseline => "Baseline",
            Self::Bun => "Bun",
            Self::Node => "Node ws",
        }
    }
}

impl fmt::Display for ServerVariant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.family().name())?;
        if let Some(setting) = self.describe_setting() {
            write!(f, " ({setting})")?;
        }
        Ok(())
    }
}

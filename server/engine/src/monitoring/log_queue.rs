//! A bounded queue in front of the log's output, so that logging never blocks its caller.

use std::{
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::{Sender, bounded};

/// The maximum number of lines that wait for the output.
const QUEUE_CAPACITY: usize = 1024;

enum LogCommand {
    Write(Vec<u8>),
    /// Asks for a reply once every earlier line has been written.
    Flush(Sender<()>),
}

/// The sending side of the queue. One thread writes its lines to the output.
pub(super) struct LogQueue {
    commands: Sender<LogCommand>,
    dropped_count: Arc<AtomicU64>,
}

impl LogQueue {
    pub(super) fn spawn(mut output: impl Write + Send + 'static) -> io::Result<Self> {
        let (commands, receiver) = bounded(QUEUE_CAPACITY);
        let dropped_count = Arc::<AtomicU64>::default();
        let failed_count = dropped_count.clone();
        thread::Builder::new().name("log".into()).spawn(move || {
            for command in receiver {
                match command {
                    LogCommand::Write(line) => {
                        if output.write_all(&line).is_err() {
                            failed_count.fetch_add(1, Ordering::Relaxed);
                        }
                    }
                    LogCommand::Flush(reply) => _ = reply.send(()),
                }
            }
        })?;
        Ok(Self { commands, dropped_count })
    }

    /// Queues `line`, or drops and counts it if the queue is full.
    pub(super) fn push(&self, line: Vec<u8>) {
        if self.commands.try_send(LogCommand::Write(line)).is_err() {
            self.dropped_count.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Waits until every queued line has been written, for at most `timeout`.
    pub(super) fn flush(&self, timeout: Duration) {
        let deadline = Instant::now() + timeout;
        let (reply, flushed) = bounded(1);
        if self.commands.send_deadline(LogCommand::Flush(reply), deadline).is_ok() {
            _ = flushed.recv_deadline(deadline);
        }
    }

    /// The number of lines that found the queue full, or that the output rejected.
    pub(super) fn dropped_count(&self) -> u64 {
        self.dropped_count.load(Ordering::Relaxed)
    }
}

/// Each `write` is one line: `tracing_subscriber` formats a whole event before it writes.
impl Write for &LogQueue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.push(line.to_vec());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The rate limit keeps a real server from filling the queue quickly, so the tests are here.
#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    const LINE_BYTES: usize = 1024;

    #[test]
    fn full_pipe_drops_and_counts_lines_and_the_rest_arrive_later() {
        let (mut reader, writer) = io::pipe().unwrap();
        let queue = LogQueue::spawn(writer).unwrap();
        let line_count = 4 * QUEUE_CAPACITY;

        for _ in 0..line_count {
            queue.push(vec![b'x'; LINE_BYTES]);
        }
        queue.flush(Duration::from_millis(10));

        let dropped_count = queue.dropped_count() as usize;
        assert!(dropped_count > 0, "expected some of {line_count} lines to be dropped");
        drop(queue);
        let written_count = reader.read_to_end(&mut Vec::new()).unwrap() / LINE_BYTES;
        assert_eq!(written_count + dropped_count, line_count);
    }

    #[test]
    fn closed_pipe_counts_lines_as_dropped() {
        let (_, writer) = io::pipe().unwrap();
        let queue = LogQueue::spawn(writer).unwrap();

        queue.push(b"line\n".to_vec());
        queue.flush(Duration::from_secs(60));

        assert_eq!(queue.dropped_count(), 1);
    }
}

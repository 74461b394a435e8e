//! A non-blocking TCP stream that buffers partial writes, so that frames never interleave.

use std::{
    io::{self, ErrorKind, IoSlice, Read, Write},
    net::Shutdown,
    time::Duration,
};

use bytes::{Buf, BytesMut};
use mio::{Interest, Registry, Token, event::Event, net::TcpStream};
use socket2::SockRef;

/// The limit on unsent bytes in the kernel. By default it would queue megabytes of stale positions
/// before a slow reader caused backpressure.
#[cfg(target_os = "linux")]
const KERNEL_BACKLOG_BYTES: u32 = 128 << 10;

/// That limit for a client that does not answer pings.
#[cfg(target_os = "linux")]
const SMALL_KERNEL_BACKLOG_BYTES: u32 = 16 << 10;

/// Disables Nagle's algorithm and limits the kernel's send queue. The kernel resets the connection
/// if that queue makes no progress for `timeout`.
pub fn configure_socket<'a>(socket: impl Into<SockRef<'a>>, timeout: Duration) -> io::Result<()> {
    let options = socket.into();
    #[cfg(target_os = "linux")]
    {
        options.set_tcp_notsent_lowat(KERNEL_BACKLOG_BYTES)?;
        // Only the kernel can tell that the bytes it holds are making no progress.
        options.set_tcp_user_timeout(Some(timeout))?;
    }
    options.set_tcp_nodelay(true)
}

pub(super) struct BufferedStream {
    tcp: TcpStream,
    /// Bytes that the kernel has not accepted yet. They end at a frame boundary.
    backlog: BytesMut,
    is_writable: bool,
    is_readable: bool,
    is_peer_closed: bool,
    has_timed_out: bool,
    has_small_kernel_queue: bool,
    read_byte_count: u64,
    /// The number of bytes that may still be read in this cycle.
    pub(super) read_budget: usize,
    pub(super) syscall_count: u32,
}

impl BufferedStream {
    pub(super) fn open(
        tcp: std::net::TcpStream,
        registry: &Registry,
        token: Token,
        timeout: Duration,
    ) -> io::Result<Self> {
        configure_socket(&tcp, timeout)?;
        let mut tcp = TcpStream::from_std(tcp);
        registry.register(&mut tcp, token, Interest::READABLE | Interest::WRITABLE)?;
        Ok(Self {
            tcp,
            backlog: BytesMut::new(),
            is_writable: true,
            is_readable: true,
            is_peer_closed: false,
            has_timed_out: false,
            has_small_kernel_queue: false,
            read_byte_count: 0,
            read_budget: 0,
            syscall_count: 0,
        })
    }

    pub(super) fn handle_readiness(&mut self, event: &Event) {
        self.is_peer_closed |= event.is_read_closed() || event.is_error();
        self.is_readable |= event.is_readable() || self.is_peer_closed;
        self.is_writable |= event.is_writable();
    }

    pub(super) fn is_readable(&self) -> bool {
        self.is_readable
    }

    pub(super) fn backlog_bytes(&self) -> usize {
        self.backlog.len()
    }

    pub(super) fn backlog_capacity(&self) -> usize {
        self.backlog.capacity()
    }

    /// The total number of bytes read.
    pub(super) fn read_byte_count(&self) -> u64 {
        self.read_byte_count
    }

    /// Whether the kernel closed the connection because its send queue made no progress.
    pub(super) fn has_timed_out(&self) -> bool {
        self.has_timed_out
    }

    pub(super) fn set_small_kernel_queue(&mut self, is_small: bool) {
        if is_small != self.has_small_kernel_queue {
            self.has_small_kernel_queue = is_small;
            #[cfg(target_os = "linux")]
            {
                let limit =
                    if is_small { SMALL_KERNEL_BACKLOG_BYTES } else { KERNEL_BACKLOG_BYTES };
                _ = SockRef::from(&self.tcp).set_tcp_notsent_lowat(limit);
            }
        }
    }

    /// Makes the kernel discard unsent bytes and send a reset when the stream is dropped.
    pub(super) fn reset_on_drop(&mut self) {
        _ = SockRef::from(&self.tcp).set_linger(Some(Duration::ZERO));
    }

    /// Writes the backlog and then `slices`, and buffers what the kernel does not accept.
    /// Returns whether any bytes were written.
    pub(super) fn send(&mut self, mut slices: &mut [IoSlice]) -> bool {
        let mut made_progress = false;
        while self.is_writable && !(self.backlog.is_empty() && slices.is_empty()) {
            self.syscall_count += 1;
            let written = if self.backlog.is_empty() {
                // A plain write is the cheaper system call.
                let written = match slices {
                    [slice] => self.tcp.write(slice),
                    _ => self.tcp.write_vectored(slices),
                };
                written.map(|count| IoSlice::advance_slices(&mut slices, count))
            } else {
                self.tcp.write(&self.backlog).map(|count| self.backlog.advance(count))
            };
            match written {
                Ok(()) => made_progress = true,
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.is_writable = false,
                // Frames were lost, so the connection is unusable. The next read reports that,
                // after it returns the client's last messages.
                Err(error) => {
                    self.has_timed_out |= error.kind() == ErrorKind::TimedOut;
                    self.shut_down(Shutdown::Both);
                }
            }
        }
        for slice in slices {
            self.backlog.extend_from_slice(slice);
        }
        if self.backlog.is_empty() {
            // Frees the memory of a backlog that has drained.
            self.backlog = BytesMut::new();
        }
        made_progress
    }

    pub(super) fn shut_down(&mut self, how: Shutdown) {
        self.is_writable = false;
        // This fails only if the connection is already closed.
        _ = self.tcp.shutdown(how);
    }
}

impl Read for BufferedStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.is_readable || self.read_budget == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        self.syscall_count += 1;
        self.is_readable = false;
        let result = self.tcp.read(buffer);
        self.has_timed_out |=
            result.as_ref().is_err_and(|error| error.kind() == ErrorKind::TimedOut);
        let count = result?;
        self.read_byte_count += count as u64;
        // With epoll, a short read has emptied the socket, which saves a system call. The end of the
        // stream may still be pending, though, and raises no further event.
        self.is_readable =
            count == buffer.len() || self.is_peer_closed || !cfg!(target_os = "linux");
        self.read_budget = self.read_budget.saturating_sub(count);
        Ok(count)
    }
}

/// For tungstenite's own frames: pongs and closes. They go out with the next `send`.
impl Write for BufferedStream {
    fn write(&mut self, frames: &[u8]) -> io::Result<usize> {
        self.backlog.extend_from_slice(frames);
        Ok(frames.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

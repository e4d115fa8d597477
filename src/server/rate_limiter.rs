//! Rate limiting of a client's input.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, ReadBuf};
use tokio::time::{Instant, Sleep};

use super::limits::RateLimit;

/// A leaky bucket.
pub struct RateLimiter {
    rate: RateLimit,
    /// When all that has been read would have been read at the steady rate.
    drain_time: Instant,
}

impl RateLimiter {
    pub fn new(rate: RateLimit, now: Instant) -> Self {
        Self {
            rate,
            drain_time: now,
        }
    }

    pub(crate) fn consume(&mut self, amount: usize, now: Instant) {
        self.drain_time = self.drain_time.max(now) + self.compute_drain_duration(amount as f64);
    }

    /// Returns when reading may continue, or `None` if it may at `now`.
    pub(crate) fn get_throttle_deadline(&self, now: Instant) -> Option<Instant> {
        let allowance = self.compute_drain_duration(self.rate.burst.into());
        (self.drain_time > now + allowance).then(|| self.drain_time - allowance)
    }

    fn compute_drain_duration(&self, amount: f64) -> Duration {
        Duration::from_secs_f64(amount / f64::from(self.rate.per_second))
    }
}

pub struct RateLimitedReader<R> {
    reader: R,
    rate_limiter: RateLimiter,
    delay: Option<Pin<Box<Sleep>>>,
}

impl<R> RateLimitedReader<R> {
    pub fn new(reader: R, rate: RateLimit) -> Self {
        Self {
            reader,
            rate_limiter: RateLimiter::new(rate, Instant::now()),
            delay: None,
        }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for RateLimitedReader<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        if let Some(delay) = &mut self.delay {
            ready!(delay.as_mut().poll(context));
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.reader).poll_read(context, buffer))?;
        let now = Instant::now();
        self.rate_limiter
            .consume(buffer.filled().len() - before, now);
        let until = self.rate_limiter.get_throttle_deadline(now);
        self.delay = until.map(|until| Box::pin(tokio::time::sleep_until(until)));
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rate_limiter_allows_burst_and_delays_excess_after_idle() {
        let rate = RateLimit {
            per_second: 100,
            burst: 1_000,
        };
        let mut rate_limiter = RateLimiter::new(rate, Instant::now());
        let now = Instant::now() + Duration::from_secs(3_600);
        rate_limiter.consume(1_000, now);
        assert_eq!(rate_limiter.get_throttle_deadline(now), None);
        rate_limiter.consume(200, now);
        assert_eq!(
            rate_limiter.get_throttle_deadline(now),
            Some(now + Duration::from_secs(2))
        );
    }
}

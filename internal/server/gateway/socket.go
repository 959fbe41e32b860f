package gateway

import (
	"bufio"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// readChunk is the most that is read from a socket before it counts against the player's allowance, and
// writeChunk the most that is written before it counts as progress.
const readChunk, writeChunk = 16 << 10, 64 << 10

// chargeEvery is how many bytes gather before they count against the allowance, which costs too much to ask at each input.
const chargeEvery = 256

// rawSocket lies under a player's WebSocket. The WebSocket library reads control frames and empty fragments
// without returning, and waits without a deadline as it closes. So the limits on bytes and time are kept here.
type rawSocket struct {
	net.Conn
	connection *connection
	// readTimeout is how long one read may wait. Time in which the host does not read is not the player's fault.
	readTimeout time.Duration
	// renewRead is the time up to which a read may begin under the deadline that is set.
	renewRead time.Time
	// readBudget, unless it is zero, is how many more nanoseconds all reads together may wait.
	readBudget atomic.Int64
	written    atomic.Int64
	// writeTimeout, unless it is zero, is how many nanoseconds the player has to take a further stride of bytes.
	writeTimeout atomic.Int64
	// unmetered counts the bytes that came before the player was known.
	unmetered int
	// uncharged counts those since that the allowance has yet to be told of.
	uncharged int
}

// hijacker is a ResponseWriter that puts a rawSocket under whoever hijacks it, and notes its status.
type hijacker struct {
	http.ResponseWriter
	raw    *rawSocket
	status int
}

// WriteHeader implements http.ResponseWriter.
func (w *hijacker) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Hijack implements http.Hijacker.
func (w *hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	w.raw.Conn = conn
	buffers.Writer.Reset(w.raw)
	return w.raw, buffers, nil
}

// WriteHeaderNow passes on a call that the WebSocket library makes for Gin, which holds its headers back.
func (w *hijacker) WriteHeaderNow() {
	if gin, ok := w.ResponseWriter.(interface{ WriteHeaderNow() }); ok {
		gin.WriteHeaderNow()
	}
}

// limitWaiting has all reads from here on wait no longer than d together. Zero lifts that limit.
func (s *rawSocket) limitWaiting(d time.Duration) { s.readBudget.Store(int64(d)) }

// renewReadAfter is the part of readTimeout after which the deadline is set again. To do so for each message would cost
// a good part of what its read does. The deadline is later by as much.
const renewReadAfter = 32

// limitRead sets the deadline for a read that begins now.
func (s *rawSocket) limitRead(now time.Time, budget time.Duration) error {
	if budget != 0 {
		s.renewRead = time.Time{}
		return s.SetReadDeadline(now.Add(min(s.readTimeout, budget)))
	}
	if now.Before(s.renewRead) {
		return nil
	}
	s.renewRead = now.Add(s.readTimeout / renewReadAfter)
	return s.SetReadDeadline(s.renewRead.Add(s.readTimeout))
}

// Read implements io.Reader. It returns once the player's allowance has room for the bytes.
func (s *rawSocket) Read(p []byte) (int, error) {
	began, readBudget := time.Now(), time.Duration(s.readBudget.Load())
	if err := s.limitRead(began, readBudget); err != nil {
		return 0, err
	}
	n, err := s.Conn.Read(p[:min(len(p), readChunk)])
	if readBudget != 0 {
		s.readBudget.Store(int64(max(readBudget-time.Since(began), 1)))
	}
	c := s.connection
	if allowance := c.allowance.Load(); allowance != nil {
		s.uncharged += n
		if s.uncharged >= chargeEvery {
			charged := min(s.uncharged, readChunk)
			s.uncharged -= charged
			c.pause(allowance.Bytes(charged))
		}
		return n, err
	}
	s.unmetered += n
	if s.unmetered > c.config.MaxMessage+2*readChunk {
		return 0, errors.New("too much has come before the hello")
	}
	return n, err
}

// Write implements io.Writer. It counts as it goes, so that a long write shows progress.
func (s *rawSocket) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var wrote int
		wrote, err = s.Conn.Write(p[n:min(len(p), n+writeChunk)])
		n += wrote
		total := s.written.Add(int64(wrote))
		if err == nil && total/stride != (total-int64(wrote))/stride {
			err = s.renewDeadlines()
		}
	}
	return n, err
}

// stride is how many bytes a player must take to be given more time.
const stride = 256 << 10

// limitWriting gives the player d to take what is written from here on, and as long again after each stride.
// Zero lifts that limit.
func (s *rawSocket) limitWriting(d time.Duration) error {
	s.writeTimeout.Store(int64(d))
	if d == 0 {
		return s.SetWriteDeadline(time.Time{})
	}
	return s.SetWriteDeadline(time.Now().Add(d))
}

// renewDeadlines is for a player who has taken a stride, and is therefore there.
func (s *rawSocket) renewDeadlines() error {
	timeout := time.Duration(s.writeTimeout.Load())
	if timeout == 0 {
		return nil
	}
	err := s.limitWriting(timeout)
	if err == nil && s.readBudget.Load() == 0 {
		err = s.SetReadDeadline(time.Now().Add(s.readTimeout + s.readTimeout/renewReadAfter))
	}
	return err
}

package cluster

import (
	"cmp"
	"context"
	"fmt"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/results"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/link"
	"github.com/orrery/orrery/internal/server/runner"
	"github.com/orrery/orrery/internal/value/wire"
)

// A remote call is one that any host can have a sector's host make. It takes one link, with one message
// each way: one of these bytes, the sector and the arguments; and whether it has succeeded, with its
// result or its error.
const (
	remoteCommand byte = iota + 1
	remoteUnload
	remoteCursor
	remoteErase
	remoteRemoval
)

// Elsewhere is server.ErrElsewhere with the host to ask. It is also the [Sector] that asks that host.
type Elsewhere struct {
	// Host is its id.
	Host         string
	sector, name string
	shared       *shared
}

func (e *Elsewhere) Error() string {
	return fmt.Sprintf("sector %q: %v, %q", e.sector, server.ErrElsewhere, e.name)
}

func (e *Elsewhere) Unwrap() error { return server.ErrElsewhere }

// Relay opens a link for a player's connection. The other host gives it, and hello, to its Players.ServeRelay.
func (e *Elsewhere) Relay(hello []byte) *link.Link {
	l := e.shared.dial(e.Host)
	l.Send([]byte{forPlayer}, hello)
	return l
}

// Submit implements [Sector].
func (e *Elsewhere) Submit(ctx context.Context, s runner.Submission) (game.Result, error) {
	arguments := wire.AppendUvarint(AppendPlayer(nil, s.Player), s.ID)
	arguments = s.Payload.Append(wire.AppendString(arguments, s.Subject))
	r, err := e.call(ctx, remoteCommand, arguments)
	if err != nil {
		return game.Result{}, err
	}
	result := results.Read(&change.TypeCache{}, r)
	if r.Err() != nil {
		return game.Result{}, server.Unavailable(e.sector, r.Err())
	}
	return result, nil
}

// Unload implements [Sector].
func (e *Elsewhere) Unload(ctx context.Context) error {
	_, err := e.call(ctx, remoteUnload, nil)
	return err
}

// ErasePlayer implements [Sector].
func (e *Elsewhere) ErasePlayer(ctx context.Context, player string) error {
	_, err := e.call(ctx, remoteErase, []byte(player))
	return err
}

// StepCursor implements [Sector].
func (e *Elsewhere) StepCursor(ctx context.Context, step runner.CursorStep, name string, to []byte) ([]byte, error) {
	r, err := e.call(ctx, remoteCursor, wire.AppendString(wire.AppendString([]byte{byte(step)}, name), to))
	if err != nil {
		return nil, err
	}
	return r.Take(r.Len()), nil
}

// call returns a reader of the result.
func (e *Elsewhere) call(ctx context.Context, kind byte, arguments []byte) (*wire.Reader, error) {
	l := e.shared.dial(e.Host)
	defer l.Close()
	l.Send([]byte{forRemoteCall}, newsAbout(kind, e.sector), arguments)
	answer, err := l.Receive(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), server.Unavailable(e.sector, err))
	}
	r := wire.NewReader(answer)
	if !r.Bool() {
		return nil, server.Unavailable(e.sector, fmt.Errorf("its host says: %s", r.Take(r.Len())))
	}
	return r, nil
}

func (c *shared) serveRemoteCall(l *link.Link, request []byte) {
	result, err := c.runRemoteCall(wire.NewReader(request))
	if err != nil {
		result = []byte(err.Error())
	}
	l.Send(wire.AppendBool(nil, err == nil), result)
	_ = l.Flush(c.group.Context) // the caller may be gone
}

func (c *shared) runRemoteCall(r *wire.Reader) ([]byte, error) {
	ctx, kind, sector := c.group.Context, r.Byte(), r.Text()
	s := c.group.Find(sector)
	if s == nil {
		return nil, c.absence(sector)
	}
	switch kind {
	case remoteCommand:
		player, id, subject, payload := ReadPlayer(r), r.Uvarint(), r.Text(), record.ReadValue(&change.TypeCache{}, r)
		if r.Err() != nil {
			return nil, r.Err()
		}
		d := c.group.Game.Defined(payload.Type.Name)
		if d == nil || d.Kind != rules.Command || d.Type.Encoded() != payload.Type.Encoded() {
			return nil, fmt.Errorf("%s: it has another form of that type", payload.Type.Name)
		}
		result, err := s.Submit(ctx, runner.Submission{Player: player, ID: id, Subject: subject, Payload: record.Value{Type: d.Type, Data: payload.Data}})
		return results.Append(nil, result), err
	case remoteRemoval:
		return serveRemoval(ctx, s, string(r.Rest()))
	case remoteUnload:
		return nil, s.Unload(ctx)
	case remoteErase:
		return nil, s.ErasePlayer(ctx, string(r.Rest()))
	case remoteCursor:
		step, name, to := runner.CursorStep(r.UpTo(uint64(runner.DropCursor))), r.Text(), r.Bytes()
		if r.Err() != nil {
			return nil, r.Err()
		}
		return s.StepCursor(ctx, step, name, to)
	}
	return nil, fmt.Errorf("%d is no remote call that it knows", kind)
}

// AppendPlayer appends a player as hosts tell each other of one.
func AppendPlayer(dst []byte, p game.Player) []byte {
	return wire.AppendStrings(wire.AppendString(dst, p.ID), p.Roles)
}

// ReadPlayer reads what AppendPlayer has written.
func ReadPlayer(r *wire.Reader) game.Player {
	return game.Player{ID: r.Text(), Roles: r.Strings()}
}

package client

import (
	"iter"
	"reflect"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/replication/motion"
	"github.com/orrery/orrery/internal/world/mem"
)

// MotionConfig is the settings of a [Motion]. All are optional.
type MotionConfig struct {
	// Teleport is how far a local position may change in one frame, or be corrected, and still glide. Past it the
	// entity jumps. Zero means that all glide.
	Teleport float64
	// Origin says where a sector's origin lies, for a game whose sectors have coordinates of their own.
	Origin func(sector string) geom.Vec3
}

// Motion gives the world poses to draw, for all the sectors that a client watches, as of its last [Client.Update].
// It belongs to the goroutine that calls that.
//
// The entity that the client controls, and what its steps have spawned, are drawn as predicted: between their last two
// steps, with any correction eased out over about a tenth of a second. What is attached to them follows. Other entities
// are drawn a little in the past, between two frames and never beyond the last. That delay adapts to how often frames come
// and how much they jitter. A tree that moves between two watched sectors is drawn once throughout.
//
// With a [View] it draws what that has. On a map that wraps, each pose is then the one nearest to the avatar.
//
// While a client has a Motion, its inputs tell the server which moment was last drawn, for Step.SpaceAsSeen. Without one
// they name the moment of the mirror's last frame, which suits a bot that aims by the mirror.
type Motion struct {
	client *Client
	scene  motion.Scene
	// drawnAt is the time of the last Update after which a pose has been asked for.
	drawnAt time.Duration
}

// NewMotion starts to keep a client's recent poses, at about 150 bytes for each entity that has one and more while it moves.
// A client has one Motion at a time: an earlier one draws nothing from here on.
func NewMotion(c *Client, config MotionConfig) *Motion {
	m := &Motion{client: c, drawnAt: c.now, scene: motion.Scene{Teleport: config.Teleport, Origin: config.Origin}}
	for _, mirror := range c.sortedMirrors() {
		if c.motion != nil {
			c.motion.scene.Remove(mirror.state)
		}
		m.scene.Add(mirror.state, mirror.playhead)
	}
	c.motion = m
	c.joinMotion()
	return m
}

// joinMotion has the client's motion draw what its controller predicts, and what its view shows.
func (c *Client) joinMotion() {
	if c.motion == nil {
		return
	}
	scene := &c.motion.scene
	scene.Predictor = nil
	if c.view != nil {
		scene.View = c.view.inner
	}
	if c.controller != nil {
		scene.Predictor = c.controller.inner.Predictor
		scene.Predictor.Teleport = scene.Teleport
	}
}

// Pose returns the world pose to draw an entity of a mirror at. It reports false if the entity has no transform.Local,
// is predicted to be destroyed, or is neither in that sector nor on its way from there.
func (m *Motion) Pose(in *Mirror, e ecs.Entity) (geom.Affine, bool) {
	if in == nil {
		return geom.Affine{}, false
	}
	m.drawnAt = m.client.now
	return m.scene.Pose(m.client.now, in.state, e)
}

// Delay returns how far the drawing of a mirror's entities lags a frame that comes promptly.
func (m *Motion) Delay(in *Mirror) time.Duration { return in.playhead.Delay(m.client.now) }

// Body is something to draw.
type Body[T any] struct {
	Mirror *Mirror
	// Entity is its id in the mirror. That is dead while it is between two sectors, and zero for a predicted spawn that
	// the server has yet to make.
	Entity ecs.Entity
	// ID is its id in the client's [View], which stays as it crosses. It is zero if there is no view, or that lacks it.
	ID ecs.Entity
	// Value is the latest, or the predicted one. What it points to must not be changed.
	Value T
	Pose  geom.Affine
	// Predicted is set for the entity that the client controls and for its spawns, while they are predicted.
	Predicted bool
}

// Bodies returns all that has the component T and a transform.Local, in the watched sectors or between them, each once.
// It costs in proportion to the entities that have a pose. The loop must not call Update, Watch or Unwatch.
func Bodies[T any](m *Motion) iter.Seq[Body[T]] {
	return func(yield func(Body[T]) bool) {
		m.drawnAt = m.client.now
		for b := range m.scene.Bodies(m.client.now, reflect.TypeFor[T]()) {
			var id ecs.Entity
			if v := m.client.view; v != nil {
				id = v.inner.Find(b.Mirror, b.Entity)
			}
			if !yield(Body[T]{m.client.mirrors[b.Mirror.Sector()], b.Entity, id, *mem.As[T](b.Value), b.Pose, b.Predicted}) {
				return
			}
		}
	}
}

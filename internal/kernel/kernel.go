// Package kernel turns local poses into world matrices. Every implementation
// gives the bits of geom.Compose followed by geom.Affine.Mul, apart from the
// payload of a NaN.
package kernel

import "github.com/orrery/orrery/geom"

// Pose has the layout of transform.Local. The assembly depends on it.
type Pose struct {
	Position geom.Vec3
	Rotation geom.Quat
	Scale    geom.Vec3
}

// Job asks for *Out = *Parent * *Local. Jobs run in order, so one's Parent may be
// an earlier one's Out.
type Job struct {
	Local       *Pose
	Parent, Out *geom.Affine
}

func runGo(jobs []Job) {
	for _, job := range jobs {
		*job.Out = job.Parent.Mul(geom.Compose(job.Local.Position, job.Local.Rotation, job.Local.Scale))
	}
}

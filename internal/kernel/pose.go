package kernel

import "github.com/orrery/orrery/geom"

// Pose has the layout of transform.Local. The assembly depends on it.
type Pose struct {
	Position geom.Vec3
	Rotation geom.Quat
	Scale    geom.Vec3
}

// Job asks for *Out = *Parent * *Local, with the bits of geom.Compose followed by
// geom.Affine.Mul. Jobs run in order, so one's Parent may be
// an earlier one's Out.
type Job struct {
	Local       *Pose
	Parent, Out *geom.Affine
}

func (j Job) run() {
	*j.Out = j.Parent.Mul(geom.Compose(j.Local.Position, j.Local.Rotation, j.Local.Scale))
}

func runGo(jobs []Job) {
	for _, job := range jobs {
		job.run()
	}
}

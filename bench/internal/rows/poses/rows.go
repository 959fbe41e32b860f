// Package poses has the rows that compute world poses.
package poses

import "github.com/orrery/orrery/bench/internal/trial"

// The sides of propagate, propagate-sparse and propagate-churn.
var (
	All            = propagating(changeAll)
	AllFlat        = trial.Setup(propagatingFlat)
	Sparse         = propagating(changeFewRoots)
	SparseBaseline = fullPassBaseline(changeFewRoots)
	Churn          = propagating(changeAllAndReparent)
	ChurnBaseline  = fullPassBaseline(changeAllAndReparent)
)

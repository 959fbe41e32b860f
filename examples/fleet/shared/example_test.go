package shared_test

import (
	"fmt"

	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/geom"
)

func ExamplePlace_Wrap() {
	there, position := shared.NewGrid(6).Place(2), geom.XY(-5, 400)
	fmt.Println(there.Name(), there.Origin(), there.Wrap(position))
	// Output: 2-0 {2000 0 0} {2995 400 0}
}

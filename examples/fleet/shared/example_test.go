package shared_test

import (
	"fmt"

	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/geom"
)

func ExamplePlace_Toward() {
	here, position := shared.NewGrid(6).Place(0), geom.XY(-5, 400)
	there := here.Toward(position)
	fmt.Println(there.Name(), there.Origin(), shared.Wrap(position))
	// Output: 2-0 {2000 0 0} {995 400 0}
}

package shared

// Survey is the request for a [Chart]. Any sector answers it.
type Survey struct{}

// Chart is what a client needs to draw the map and launch a ship.
type Chart struct {
	Columns, Rows        int32
	SectorSize, MaxSpeed float64
	// Home is the sector in which the asking player launches, and ShipKey the key of their ship.
	Home, ShipKey string
	// BuiltIn means that ships are not made from a model, so the children that players see are turrets.
	BuiltIn bool
}

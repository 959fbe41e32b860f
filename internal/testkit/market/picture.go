package market

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/orrery/orrery/ecs"
)

// Picture describes, a part to a line, what a player is to have of a keeper and of the board. That of a mirror is
// all that it has, as nothing there is hidden.
func Picture(w *ecs.World, keeper ecs.Entity, gm bool) string {
	mask := func(e ecs.Entity) ecs.Entity {
		if !w.Alive(e) || !gm && ecs.Of[Hidden](w).Has(e) {
			return 0
		}
		return e
	}
	var text strings.Builder
	describe := func(place string, items []Item) {
		fmt.Fprintf(&text, "%q has %d\n", place, len(items))
		for _, item := range items {
			fmt.Fprintln(&text, item.Name, item.Count, mask(item.Maker), item.Tags)
		}
	}
	inventory, _ := ecs.Of[Inventory](w).Get(keeper)
	describe("the inventory", inventory)
	stall, _ := ecs.Of[Stall](w).Get(keeper)
	for _, shelf := range slices.Sorted(maps.Keys(stall.Shelves)) {
		describe(shelf, stall.Shelves[shelf])
	}
	debts := maps.Clone(stall.Debts)
	maps.DeleteFunc(debts, func(e ecs.Entity, _ int32) bool { return mask(e) == 0 })
	board, _ := ecs.ResourceOf[Board](w).Get()
	fmt.Fprintf(&text, "%v\n%v\n%v\n%v\n", math.RoundToEven(stall.Cash*2), debts, stall.Back, board)
	knows, owes := ecs.RelationOf[Knows](w), ecs.RelationOf[Owes](w)
	for _, target := range knows.Targets(keeper) {
		if edge, _ := knows.Get(keeper, target); mask(target) != 0 {
			fmt.Fprintln(&text, "knows", target, edge.Trust)
		}
	}
	for _, target := range owes.Targets(keeper) {
		if edge, _ := owes.Get(keeper, target); mask(target) != 0 {
			fmt.Fprintln(&text, "owes", target, edge.Sum, mask(edge.Witness))
		}
	}
	return text.String()
}

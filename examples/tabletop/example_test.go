package main

import (
	"context"
	"fmt"
	"os"
)

func Example() {
	if err := run(context.Background(), os.Stdout); err != nil {
		fmt.Println(err)
	}
	// Output:
	//  1 all    board.Joined {1v0 {gil Gil true}}
	//  2 all    board.Joined {2v0 {ada Ada false}}
	//  3 all    board.Placed {3v0 knight ada {1 1} false}
	//  4 gm     board.Placed {4v0 ogre gil {5 2} true}
	//  5 gm     combat.Summoned {4v0 {33 33 9 5 {2 8}}}
	//  6 all    board.Said {Ada Is anyone there?}
	//  7 ada,gm board.Rolled {ada Ada {1 20} [3] 3 true}
	//  8 all    combat.InitiativeRolled {3v0 knight 18 false}
	//  9 gm     combat.InitiativeRolled {4v0 ogre 17 true}
	// 10 all    combat.TurnStarted {3v0 knight false}
	// 11 all    board.Moved {3v0 knight {4 2} false}
	// 12 gm     combat.TurnStarted {4v0 ogre true}
	// 13 all    board.Revealed {4v0 ogre}
	// 14 all    combat.AttackDeclared {5v0 {4v0 3v0 14 false 1} ogre knight}
	// 15 all    combat.Defended {5v0 knight 13 true}
	// 16 all    combat.Damaged {3v0 knight 10}
	// 17 all    combat.AttackEnded {5v0 hit}
	// 18 all    combat.TurnStarted {3v0 knight false}
}

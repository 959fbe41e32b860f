// Orrery is the command line of the Orrery engine.
//
// Usage:
//
//	orrery demo [--ships N] [--sectors N] [--model FILE] [--seed N] [--data DIR] [--listen ADDR] [--ticks N] [--root DIR] [--size-limit SIZE] [--json]
//	orrery scene FILE [--scene INDEX|NAME] [--root DIR] [--size-limit SIZE] [--json]
//	orrery inspect PATH [--values] [--size-limit SIZE] [--json]
//	orrery log DIR [--sector NAME]... [--type NAME]... [--from N] [--to N]
//	orrery verify DIR [--json]
//	orrery backup DIR OUT
//
// The demo command flies the fleet example, serves its page and prints a summary. The scene command
// loads a scene or glTF file into a world and prints its tree. The inspect command shows
// a save file or a data folder, whose events log prints, and which verify checks and backup
// copies. Results go to standard output, and progress and errors to standard error.
// docs/command-line.md is the reference.
package main

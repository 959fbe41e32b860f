package sim

// Promise is something that the product guarantees, and the simulator checks.
type Promise string

// The promises. docs/guarantees.md gives these names in the rows that they stand for.
const (
	// DurableFirst means that nothing is given out before it is durable, so no crash loses what was acknowledged.
	DurableFirst Promise = "durable-first"
	// Recovery gives the world as it was after the last record, with its ids, resources and random numbers.
	Recovery Promise = "recovery"
	// BoundedRewind means that a checkpointed value goes back no further than docs/hosting.md allows.
	BoundedRewind Promise = "bounded-rewind"
	// Fencing means that only the host which has last claimed a log writes to it.
	Fencing Promise = "fencing"
	// SoundLog means that a log starts with one seeding, numbers its events in a row, is whole however it is pruned,
	// and is refused if it is damaged.
	SoundLog Promise = "sound-log"

	// CommandOnce means that a repeated command gets its first result, and is not run again.
	CommandOnce Promise = "command-once"
	// CommandOrder means that a client's commands apply in the order given.
	CommandOrder Promise = "command-order"
	// CommandAnswered means that no command is locked out, and that the key of a travelling tree is always found.
	CommandAnswered Promise = "command-answered"
	// TimerOnce means that a timer goes with its tree, and fires once and without drift, or its failure is logged.
	TimerOnce Promise = "timer-once"
	// WrongClock means that a wrong clock neither freezes timers nor fires them all.
	WrongClock Promise = "wrong-clock"
	// TreeOnce means that a tree is never lost or doubled, and that every handoff ends.
	TreeOnce Promise = "tree-once"
	// TreeWhole means that a tree arrives with its references renamed, and returns with its ids, keys and edges.
	TreeWhole Promise = "tree-whole"
	// MessageOnce means that a message arrives once with its ids cleared, or bounces and is refunded once.
	MessageOnce Promise = "message-once"

	// AvatarOnce means that each player has one avatar, which is in one place, and returns when they are present.
	AvatarOnce Promise = "avatar-once"
	// LetterOnce means that a message to an entity reaches it once, wherever it goes, or bounces once.
	LetterOnce Promise = "letter-once"
	// Erasure means that an erased player's avatar is destroyed, wherever it is.
	Erasure Promise = "erasure"
	// Removal means that a sector which closes takes no tree with it, and leaves nothing in the store or in others' books.
	Removal Promise = "removal"
	// Capacity means that no instance is overfilled.
	Capacity Promise = "capacity"

	// InputOrder means that no input is repeated or reordered, and that none is lost unless its entity has waited for it in vain.
	InputOrder Promise = "input-order"
	// InputPace means that an entity gets at most one input a tick, also across a border.
	InputPace Promise = "input-pace"
	// InputGap means that an entity whose inputs stop coming is soon stopped.
	InputGap Promise = "input-gap"
	// StepOnce means that what a step emits is a fact exactly once.
	StepOnce Promise = "step-once"
	// Prediction means that a right one is not corrected, and that its effects are given once.
	Prediction Promise = "prediction"

	// Atomicity means that a transaction leaves all its changes and events, or none.
	Atomicity Promise = "atomicity"
	// RunsOn means that a sector fails only of a panic or of its store, and then runs again.
	RunsOn Promise = "runs-on"
	// WorkOnce means that an Enter, a DestroyLater and an Exit happen once, and before a clean stop or a handoff.
	WorkOnce Promise = "work-once"
	// Deltas means that a system's Delta loses no time.
	Deltas Promise = "deltas"
	// UniqueIDs means that an id never comes to name another entity.
	UniqueIDs Promise = "unique-ids"
	// Replay means that the reactors give what the log has.
	Replay Promise = "replay"

	// MirrorView means that a mirror equals what its player may see, and keeps the client's own entities.
	MirrorView Promise = "mirror-view"
	// Audiences means that a player hears of just the events that are for them, or else of a gap.
	Audiences Promise = "audiences"
	// Admission means that a player learns nothing of a sector that does not admit them.
	Admission Promise = "admission"
	// Presence means that Joined and Left take turns, and that a removed player first gets the command's result.
	Presence Promise = "presence"

	// ChangedTypes means that a changed type loads with its values, and that a program which would lose one is refused.
	ChangedTypes Promise = "changed-types"
)

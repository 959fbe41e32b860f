package search

// HistorySize returns how many moves and paths the history has, and how many moves it has memory for.
func (x *Index) HistorySize() (moves, paths, room int) {
	return x.history.moves.len(), x.history.paths.Len(), len(x.history.moves.ring)
}

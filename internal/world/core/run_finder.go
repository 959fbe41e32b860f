package core

// runFinder finds the runs of rows that match a query, some of one table at a time.
type runFinder struct {
	// found has the runs that the cursor has yet to take, which are in table.
	found []rowRange
	table *table

	// The finder goes through tables, from row of the first,
	tables []matchedTable
	row    int
	// or through the slots in list, which it tests unless they are in order.
	list  []uint32
	order *order
	// looked counts the rows that it has looked at.
	looked int

	// These keep their memory from one use to the next.
	buffer []uint32
	runs   []rowRange
}

func (f *runFinder) setList(list []uint32) { f.list, f.buffer = list, list }

func (f *runFinder) reset() {
	if f.order != nil {
		f.order.readers--
	}
	f.found, f.tables, f.list, f.order, f.row, f.looked = nil, nil, nil, nil, 0, 0
}

// lookAhead returns how many rows to test at once. That starts low, since a loop may end early, and stays
// within the first-level cache unless the loop wants long chunks.
func (f *runFinder) lookAhead(access Access) int {
	if access == ByChunk {
		return 4096
	}
	return min(64+f.looked, 512)
}

// find fills found with runs of at most maxRows rows in all, and reports whether there are any.
func (f *runFinder) find(q *Query, maxRows int, access Access) bool {
	runs := f.runs[:0]
	for len(runs) == 0 && len(f.list) > 0 {
		runs = f.appendListed(runs, q, min(maxRows, f.lookAhead(access)))
	}
	for len(runs) == 0 && len(f.tables) > 0 {
		t, first := f.tables[0], f.row
		rows := min(len(t.entities)-first, maxRows)
		if t.perRow {
			rows = min(rows, f.lookAhead(access))
			runs = q.rows.appendRuns(runs, t.table, first, first+rows)
			f.looked += rows
		} else if rows > 0 {
			runs = append(runs, rowRange{uint32(first), uint32(first + rows)})
		}
		f.table, f.row = t.table, first+rows
		if f.row == len(t.entities) {
			f.tables, f.row = f.tables[1:], 0
		}
	}
	f.runs, f.found = runs, runs
	return len(runs) > 0
}

// appendListed takes up to limit slots from the list, for as long as the matches among them are in one table.
func (f *runFinder) appendListed(runs []rowRange, q *Query, limit int) []rowRange {
	w := q.world
	slots, list, tested := w.index.Slots(), f.list[:min(len(f.list), limit)], f.order == nil
	var run rowRange
	var table uint32
	n := 0
	for ; n < len(list); n++ {
		if tested && !q.filter.matches(w, list[n]) {
			continue
		}
		slot := &slots[list[n]]
		if table == 0 {
			table, run = slot.Table, rowRange{slot.Row, slot.Row}
		}
		if slot.Table != table {
			break
		}
		if slot.Row != run.end {
			runs = append(runs, run)
			run.first = slot.Row
		}
		run.end = slot.Row + 1
	}
	f.list, f.looked, f.table = f.list[n:], f.looked+n, w.tables.list[table]
	if table == 0 {
		return runs
	}
	return append(runs, run)
}

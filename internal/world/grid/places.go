package grid

// place says where a slot's sphere is stored.
type place struct {
	// layer is one more than the layer's position in the index, or zero if the slot has no sphere.
	layer uint32
	entry uint32
}

const (
	pageSize = 128
	// maxSparePages is how many empty pages are kept, so that slots which come and go allocate nothing.
	maxSparePages = 64
)

type page struct {
	places [pageSize]place
	used   int
}

// places maps slots to places. It has pages only for the ranges of slots that are in use.
type places struct {
	pages []*page
	spare []*page
}

func (p *places) get(slot uint32) place {
	if n := slot / pageSize; int(n) < len(p.pages) && p.pages[n] != nil {
		return p.pages[n].places[slot%pageSize]
	}
	return place{}
}

// add gives a layer to a slot that has none.
func (p *places) add(slot, layer uint32) {
	n := int(slot / pageSize)
	if n >= len(p.pages) {
		p.pages = append(p.pages, make([]*page, n+1-len(p.pages))...)
	}
	if p.pages[n] == nil {
		p.pages[n] = p.emptyPage()
	}
	p.pages[n].used++
	p.pages[n].places[slot%pageSize].layer = layer
}

func (p *places) emptyPage() *page {
	last := len(p.spare) - 1
	if last < 0 {
		return new(page)
	}
	empty := p.spare[last]
	p.spare = p.spare[:last]
	return empty
}

func (p *places) setEntry(slot, entry uint32) {
	p.pages[slot/pageSize].places[slot%pageSize].entry = entry
}

func (p *places) remove(slot uint32) {
	from := p.pages[slot/pageSize]
	from.places[slot%pageSize] = place{}
	from.used--
	if from.used > 0 {
		return
	}
	p.pages[slot/pageSize] = nil
	if len(p.spare) < maxSparePages {
		p.spare = append(p.spare, from)
	}
}

package memory

import "strings"

// idArena holds the id of each slot. A page of slots shares one block of text, which is only
// ever appended to or replaced, so an id handed to a reader stays valid without a copy.
type idArena struct {
	spans  paged[slot, span]
	blocks []idBlock
}

type idBlock struct {
	text    string
	builder *strings.Builder // holds text, and the room after it
}

// span is an offset into a block, above lengthBits of length.
type span uint32

const lengthBits = 10

func (a *idArena) get(at slot) string {
	s := *a.spans.at(at)
	return a.blocks[at>>pageBits].text[s>>lengthBits:][:s%(1<<lengthBits)]
}

func (a *idArena) clear(at slot) { *a.spans.at(at) = 0 }

func (a *idArena) set(at slot, id string) {
	page := int(at >> pageBits)
	if page == len(a.blocks) {
		// A new page's ids are likely to be as long as the last page's.
		block := idBlock{builder: new(strings.Builder)}
		if page > 0 {
			block.builder.Grow(len(a.blocks[page-1].text))
		}
		a.blocks = append(a.blocks, block)
	}
	a.spans.make(at)
	block := &a.blocks[page]
	if block.builder.Cap()-block.builder.Len() < len(id) {
		a.compact(page, len(id))
	}
	*a.spans.at(at) = block.append(id)
}

func (b *idBlock) append(id string) span {
	offset := b.builder.Len()
	b.builder.WriteString(id)
	b.text = b.builder.String()
	return span(offset<<lengthBits | len(id))
}

// compact replaces a page's block by one that holds only the ids in use, and has room for more.
func (a *idArena) compact(page, room int) {
	spans, size := a.spans.pages[page], room
	for _, s := range spans {
		size += int(s % (1 << lengthBits))
	}
	fresh := idBlock{builder: new(strings.Builder)}
	fresh.builder.Grow(size + size/8)
	for i := range spans {
		if spans[i] != 0 {
			spans[i] = fresh.append(a.get(slot(page<<pageBits | i)))
		}
	}
	a.blocks[page] = fresh
}

package query

import "slices"

// Lead is a short cut to a selection's matches: every match has one of these tags or ids.
type Lead struct {
	Tags, IDs []string
	// Settles says that to have one of them is all that the selection's Tags ask.
	Settles bool
}

// Leads returns the leads that s offers. An index may start from whichever has the fewest items.
func (s *Selection) Leads() []Lead {
	var leads []Lead
	for i := range s.Tags {
		leads = append(leads, Lead{Tags: s.Tags[i : i+1], Settles: len(s.Tags) == 1})
	}
	if s.Filter != nil {
		leads = appendLeads(leads, s.Filter.root)
	}
	return leads
}

func appendLeads(leads []Lead, c condition) []Lead {
	switch c := c.(type) {
	case allOf:
		for _, part := range c {
			leads = appendLeads(leads, part)
		}
	case anyOf:
		var union Lead
		for _, part := range c {
			own := appendLeads(nil, part)
			if len(own) == 0 {
				return leads
			}
			union.Tags, union.IDs = append(union.Tags, own[0].Tags...), append(union.IDs, own[0].IDs...)
		}
		slices.Sort(union.Tags)
		slices.Sort(union.IDs)
		return append(leads, Lead{Tags: slices.Compact(union.Tags), IDs: slices.Compact(union.IDs)})
	case *oneOf:
		if c.subject.kind != tagSubject && c.subject.kind != idSubject {
			break
		}
		names := make([]string, len(c.values))
		for i, v := range c.values {
			names[i] = v.Text
		}
		if c.subject.kind == tagSubject {
			return append(leads, Lead{Tags: names})
		}
		return append(leads, Lead{IDs: names})
	}
	return leads
}

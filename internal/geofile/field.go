package geofile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nearbydb/nearby/internal/model"
)

// fewWords is how many different words, such as "Exempt", a column
// of numbers or booleans may hold however often they occur.
const fewWords = 5

// fieldColumn is a column that becomes a field. Unless it is typed, its cells get their types by looking
// at all of them: "4" is a number in a column of ratings, and text in a column of shop names or postcodes.
type fieldColumn struct {
	name  string
	place int
	as    role // textRole or numberRole, if the user has said

	tallies  [2]tally // by each notation
	notation notation // once the survey is over
	bools    int
	hasCodes bool // such as 007, which a number would not keep
}

// tally is what a column's cells are in one notation.
type tally struct {
	counts        [doubtful + 1]int
	distinctWords []string // up to one more than fewWords
	firstDoubt    string
}

func (f *fieldColumn) survey(cell string) {
	if cell = narrow(strings.TrimSpace(cell)); cell == "" {
		return
	} else if _, isBool := parseBool(cell); isBool {
		f.bools++
		return
	}
	for way := range f.tallies {
		t := &f.tallies[way]
		n, form := notation(way).parse(cell)
		switch t.counts[form]++; {
		case form == plain && way == int(decimalPoint):
			f.hasCodes = f.hasCodes || isCode(cell) || model.LosesDigits(cell, n)
		case form == doubtful && t.firstDoubt == "":
			t.firstDoubt = strings.Clone(cell)
		case form == noNumber && len(t.distinctWords) <= fewWords && !slices.Contains(t.distinctWords, cell):
			t.distinctWords = append(t.distinctWords, strings.Clone(cell))
		}
	}
}

// settle picks the notation: that of the coordinates, unless a file with semicolons shows commas in this column.
func (f *fieldColumn) settle(ofCoordinates notation, semicolons bool) {
	f.notation = ofCoordinates
	if semicolons && f.tallies[decimalComma].counts[noNumber] < f.tallies[decimalPoint].counts[noNumber] {
		f.notation = decimalComma
	}
}

// isCode reports whether digits start with a zero, or are written like a telephone number.
func isCode(s string) bool {
	const shortestTelephone = 8
	return len(s) > 1 && s[0] == '0' && '0' <= s[1] && s[1] <= '9' ||
		len(s) > shortestTelephone && s[0] == '+' && !strings.Contains(s, ".")
}

func parseBool(s string) (value, ok bool) {
	value = strings.EqualFold(s, "true")
	return value, value || strings.EqualFold(s, "false")
}

func (f *fieldColumn) tally() *tally { return &f.tallies[f.notation] }

// prevails reports whether a type with count cells is the column's type.
func (f *fieldColumn) prevails(count int) bool {
	t := f.tally()
	return f.as != textRole && (count >= t.counts[noNumber] || len(t.distinctWords) <= fewWords)
}

func (f *fieldColumn) takesNumbers() bool {
	return f.as == numberRole || !f.hasCodes && f.prevails(f.tally().counts[plain]+f.tally().counts[grouped])
}

func (f *fieldColumn) takesDoubtful() bool {
	return f.as == numberRole || f.tally().counts[grouped] > 0
}

func (f *fieldColumn) value(cell string) model.Value {
	trimmed := narrow(strings.TrimSpace(cell))
	if trimmed == "" {
		return model.Value{}
	}
	if n, form := f.notation.parse(trimmed); form != noNumber && f.takesNumbers() && (form != doubtful || f.takesDoubtful()) {
		return model.NumberValue(n)
	}
	if b, ok := parseBool(trimmed); ok && f.prevails(f.bools) {
		return model.BoolValue(b)
	}
	return model.TextValue(unguard(tidy(cell)))
}

// kind names what most of the column is read as.
func (f *fieldColumn) kind() string {
	t := f.tally()
	switch numbers := t.counts[plain] + t.counts[grouped]; {
	case f.takesNumbers() && numbers > f.bools || f.as == numberRole:
		return "number"
	case f.bools > 0 && f.prevails(f.bools):
		return "boolean"
	}
	return "text"
}

// doubt returns what the user should know of the column's types, if anything.
func (f *fieldColumn) doubt() string {
	switch t := f.tally(); {
	case t.counts[doubtful] > 0 && f.takesNumbers() && !f.takesDoubtful():
		return fmt.Sprintf("column %.40q: cells such as %.40q stay text, since they may be lists or codes: if they are thousands, add --column number=%.40[1]q", f.name, t.firstDoubt)
	case t.counts[noNumber] > 0 && f.kind() == "number":
		return fmt.Sprintf("column %.40q holds numbers, and other cells (%d), such as %.40q, which stay text", f.name, t.counts[noNumber], t.distinctWords[0])
	}
	return ""
}

// typedValue returns the value of a JSON string, number or boolean. A number that would lose digits is text.
func typedValue(cell string) (model.Value, error) {
	text, err := unquote(cell)
	if n, isNumber := model.ParseNumber(cell); isNumber && !model.LosesDigits(cell, n) {
		return model.NumberValue(n), nil
	} else if b, isBool := parseBool(cell); isBool {
		return model.BoolValue(b), nil
	} else if cell == "" || cell == "null" {
		return model.Value{}, nil
	}
	return model.TextValue(text), err
}

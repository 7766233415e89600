package geofile

import (
	"slices"
	"strings"

	"github.com/nearbydb/nearby/internal/model"
)

// fewWords is how many different words, such as "Exempt", a column
// of numbers or booleans may hold however often they occur.
const fewWords = 5

// fieldColumn is a column that becomes a field. Its cells are typed by looking at all of them:
// "4" is a number in a column of ratings, and text in a column of shop names or postcodes.
type fieldColumn struct {
	name  string
	place int

	numbers, bools, words int
	distinctWords         []string // up to one more than fewWords
	hasCodes              bool     // such as 007, which a number would not keep
}

func (f *fieldColumn) survey(cell string) {
	cell = strings.TrimSpace(cell)
	n, isNumber := model.ParseNumber(cell)
	_, isBool := parseBool(cell)
	switch {
	case cell == "":
	case isNumber:
		f.numbers++
		f.hasCodes = f.hasCodes || isCode(cell) || model.LosesDigits(cell, n)
	case isBool:
		f.bools++
	default:
		f.words++
		if len(f.distinctWords) <= fewWords && !slices.Contains(f.distinctWords, cell) {
			f.distinctWords = append(f.distinctWords, strings.Clone(cell))
		}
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

// prevails reports whether a type with count cells is the column's type.
func (f *fieldColumn) prevails(count int) bool {
	return count >= f.words || len(f.distinctWords) <= fewWords
}

func (f *fieldColumn) value(cell string) model.Value {
	trimmed := strings.TrimSpace(cell)
	if trimmed == "" {
		return model.Value{}
	}
	if n, ok := model.ParseNumber(trimmed); ok && !f.hasCodes && f.prevails(f.numbers) {
		return model.NumberValue(n)
	}
	if b, ok := parseBool(trimmed); ok && f.prevails(f.bools) {
		return model.BoolValue(b)
	}
	return model.TextValue(cell)
}

package httpapi

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/nearbydb/nearby/internal/model"
	"github.com/nearbydb/nearby/internal/search"
)

const defaultListLimit = 100

var (
	cursorParam = param{name: "cursor", kind: textParam, doc: "The previous page's next."}
	listParams  = []param{{name: "limit", kind: integerParam, doc: "The most to return: 100 by default, and up to 10,000."}, cursorParam, crsParam}
)

var errListCursor = errors.New(`it is damaged, or not from a list: pass "next" unchanged`)

// A list's cursor is the last name or id of a page, behind a mark that tells it from other text.
const listCursorMark = "after:"

func listCursor(last string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(listCursorMark + last))
}

// page reads where a list starts, and how long it may be.
func (p *params) page() (after string, limit int) {
	if limit = parsed(p, "limit", parseInt).Or(defaultListLimit); limit < 1 || limit > search.MaxLimit {
		p.fail("limit", fmt.Errorf("must be from 1 to the limit of %d", search.MaxLimit))
	}
	if cursor := p.text("cursor"); cursor != "" {
		decoded, err := base64.RawURLEncoding.DecodeString(cursor)
		var marked bool
		if after, marked = strings.CutPrefix(string(decoded), listCursorMark); err != nil || !marked {
			p.fail("cursor", errListCursor)
		}
	}
	return after, limit
}

func versionCursor(last model.Version) string {
	return listCursor(strconv.FormatUint(uint64(last), 10))
}

// pageBefore is page, for a list that has the highest version first.
func (p *params) pageBefore() (before model.Version, limit int) {
	after, limit := p.page()
	if after == "" {
		return math.MaxInt64, limit
	}
	version, err := strconv.ParseUint(after, 10, 63)
	if err != nil {
		p.fail("cursor", errListCursor)
	}
	return model.Version(version), limit
}

package model

import (
	"fmt"
	"strings"
	"time"
)

// ParseDuration reads a length of time such as "30s", "5m", "1h30m" or "7d".
func ParseDuration(s string) (time.Duration, error) {
	const day, mostDays = 24 * time.Hour, 100_000
	if number, ok := strings.CutSuffix(s, "d"); ok {
		if days, ok := ParseNumber(number); ok && 0 <= days && days <= mostDays {
			return time.Duration(days * float64(day)), nil
		}
	} else if d, err := time.ParseDuration(s); err == nil && d >= 0 {
		return d, nil
	}
	return 0, fmt.Errorf("%.40q is not a duration: write a number and a unit, such as 30s, 5m or 7d", s)
}

package text

import (
	"math"
	"strconv"
)

// Size words a number of bytes for a person, as in "1.5 GiB".
func Size(bytes int64) string {
	amount, unit := float64(bytes)/(1<<20), " MiB"
	if amount >= 1<<10 {
		amount, unit = amount/(1<<10), " GiB"
	}
	return strconv.FormatFloat(math.Ceil(amount*10)/10, 'f', -1, 64) + unit
}

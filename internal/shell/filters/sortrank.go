package filters

import (
	"encoding/binary"
	"strings"
)

// ranking is how a key is turned into an integer that orders it.
type ranking uint8

const (
	unranked ranking = iota
	byBytes
	byNumber
)

const (
	// rankBytes is how much of a key fits a rank beside the count of its bytes.
	rankBytes = 7
	// rankDigits is how many digits of a number fit one.
	rankDigits = 18
	// rankPartial is the bit of a rank that says that keys may have it and yet differ.
	rankPartial = 1
)

// rankingOf follows the precedence of orderOf.
func rankingOf(letters string) ranking {
	switch {
	case strings.Contains(letters, "n"):
		return byNumber
	case strings.Trim(letters, "br") == "":
		return byBytes
	}
	return unranked
}

// rank gives an integer that is lower only for a key that sorts earlier.
func (k *sortKey) rank(key []byte) (rank uint64) {
	if k.ranking == byNumber {
		rank = rankOfNumber(key)
	} else {
		rank = rankOfBytes(key)
	}
	if k.reversed {
		return ^rank
	}
	return rank
}

// isWhole reports whether all keys of a rank are equal.
func (k *sortKey) isWhole(rank uint64) bool { return (rank&rankPartial == 0) != k.reversed }

// rankOfBytes ends in the length, which puts a key before itself with a NUL added.
func rankOfBytes(key []byte) uint64 {
	if len(key) > rankBytes {
		return binary.BigEndian.Uint64(key) | 0xFF
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:]) | uint64(len(key))<<1
}

// rankOfNumber doubles the whole part, so that the odd ranks between are left for fractions.
func rankOfNumber(key []byte) uint64 {
	const zero, beyondDigits = 1 << 63, 2e18 + rankPartial
	sign, whole, fraction, _ := number(key)
	var size uint64
	for _, digit := range whole[:min(len(whole), rankDigits)] {
		size = 10*size + 2*uint64(digit-'0')
	}
	if len(whole) > rankDigits {
		size = beyondDigits
	} else if len(fraction) > 0 {
		size |= rankPartial
	}
	if sign < 0 {
		return zero - size
	}
	return zero + size
}

package grants

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Digest is the SHA-256 of a random secret, in hex. Its timing in a comparison tells nothing of use.
type Digest string

// DigestOf hashes a token, a code or a client's secret.
func DigestOf(secret string) Digest {
	sum := sha256.Sum256([]byte(secret))
	return Digest(hex.EncodeToString(sum[:]))
}

// The lengths of a password that the owner chooses, in characters.
const (
	minPassword = 12
	maxPassword = 256
)

// PBKDF2 iteration counts. A password that a person chose needs many. A random one of 130 bits gets
// the minimum that RFC 8018, section 4.2, recommends.
const (
	chosenRounds = 600_000
	randomRounds = 1000
	maxRounds    = 100 * chosenRounds
)

// Password is the owner's password under PBKDF2 with HMAC-SHA-256.
type Password struct {
	Rounds int    `json:"rounds"`
	Salt   string `json:"salt"`
	Key    []byte `json:"pbkdf2_sha256"`
}

// RandomPassword makes a password, and gives it both as it is typed and as it is stored.
func RandomPassword() (plain string, hashed *Password, err error) {
	plain = strings.ToLower(rand.Text())
	hashed, err = hashPassword(plain, rand.Text(), randomRounds)
	return plain, hashed, err
}

// ChosenPassword hashes a password that the owner supplies.
func ChosenPassword(plain string) (*Password, error) {
	plain = asTyped(plain)
	if length := utf8.RuneCountInString(plain); length < minPassword || length > maxPassword {
		return nil, fmt.Errorf("must have %d to %d characters", minPassword, maxPassword)
	}
	if !utf8.ValidString(plain) || strings.ContainsFunc(plain, unicode.IsControl) {
		return nil, errors.New("must be one line of UTF-8 text")
	}
	return hashPassword(plain, rand.Text(), chosenRounds)
}

// Matches reports whether a guess is the password.
func (p *Password) Matches(guess string) bool {
	hashed, err := hashPassword(asTyped(guess), p.Salt, p.Rounds)
	return err == nil && subtle.ConstantTimeCompare(hashed.Key, p.Key) == 1
}

// asTyped drops what a paste or a file adds at the ends, and spells accents one way.
func asTyped(password string) string {
	return norm.NFC.String(strings.TrimSpace(strings.TrimPrefix(password, "\uFEFF")))
}

func hashPassword(plain, salt string, rounds int) (*Password, error) {
	key, err := pbkdf2.Key(sha256.New, plain, []byte(salt), rounds, sha256.Size)
	return &Password{Rounds: rounds, Salt: salt, Key: key}, err
}

func (p *Password) wellFormed() bool {
	return p.Rounds >= randomRounds && p.Rounds <= maxRounds && p.Salt != "" && len(p.Key) == sha256.Size
}

package testkit

import "math/rand/v2"

// Token makes up a token in GitHub's format. One seed always gives the same.
func Token(seed int) string { return "gh" + "p_" + random(seed, 1, 36) }

// Password makes up a value that only the name before it shows to be secret.
func Password(seed int) string { return random(seed, 2, 16) + "7qZ" }

// KeyBlock makes up a private key of four lines between its BEGIN and END.
func KeyBlock(seed int) string {
	block := "-----BEGIN " + "PRIVATE KEY-----\n"
	for line := range uint64(4) {
		block += random(seed, 3+line, 64) + "\n"
	}
	return block + "-----END " + "PRIVATE KEY-----\n"
}

func random(seed int, stream uint64, length int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	source, out := rand.New(rand.NewPCG(uint64(seed), stream)), make([]byte, length)
	for i := range out {
		out[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(out)
}

package secret

// Kinds lists every kind that Find can give, some more than once.
func Kinds() []Kind {
	kinds := []Kind{kindPassword, kindSecret, kindToken, kindKey, kindAuth, kindCookie, kindSignature, kindPrivateKey, kindAWSSecretKey, "jwt"}
	for _, format := range formats {
		kinds = append(kinds, format.kind)
	}
	return kinds
}

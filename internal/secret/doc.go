// Package secret finds credentials in bytes, by their look and by the names that they are given.
//
// One pass hashes every four bytes into a table of triggers (prefilter.go). A trigger starts a rule
// at its place: a provider's token format (tokens.go), a private key (keys.go), a URL or a command
// line (urls.go), or a secret-like name (names.go), whose value is located by assign.go, read by
// literals.go and weighed by values.go. No rule looks further than a fixed distance from its trigger, so a sliding window
// gives the same spans as the whole content.
//
// Only the value is a finding. It is recognised by its first 256 bytes, and covered for at most 256 KiB.
// Binary files are scanned like text, and UTF-16 and UTF-32 in either byte order. A file's name matters
// only in that a package manager's lock file has no named values, and that a notebook's strings are also
// scanned with their escapes undone (notebook.go).
//
// # How the rates were measured
//
// docs/secrets.md has the figures. The rules were tuned on cli/cli, docker/awesome-compose,
// heartcombo/devise, honojs/hono, laravel/framework, laravel/laravel and prometheus-community/helm-charts.
// The nine that were new to them are dotnet/eShop, encode/django-rest-framework,
// fastapi/full-stack-fastapi-template, jhipster/jhipster-sample-app, kubernetes/examples, pallets/flask,
// seanmonstar/reqwest, spring-projects/spring-petclinic and terraform-aws-modules/terraform-aws-rds. Four
// of their five wrongly masked files came from ${NAME:?message} and &quot;, which the rules handle. Go's
// two are a sample URL in net/url/url.go and a blob's id in mime/multipart/multipart_test.go.
//
// For recall, a separate pattern picked up to five settings in each file whose names end in password,
// secret, token or a kind of key: 465 in the seven, and 212 in the nine. Each was given made-up values in
// turn: 16 and 32 letters and digits, hex, a UUID and base64, and for a password also 20 characters with
// punctuation and a word with digits. A value counts if all of it is covered. The misses are values of
// encrypted_password, and human-made passwords given to a token's name.
//
// # Speed
//
// One core scans Go's source tree, held in memory, at 700 to 920 MB/s: three runs by CPU time, on a busy
// 2-core AMD EPYC. "make bench BENCH=SecretScan" times the same scan by the clock. Text with no finding
// allocates nothing, and a file of any size is scanned in under 4 MiB. Time is linear in the size, though
// text made of nothing but triggers can be hundreds of times slower than source code.
package secret

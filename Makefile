export PATH := $(CURDIR)/.tools/bin:$(PATH)

# The packages with a Linux fast path and a portable twin. The tag portable builds what macOS runs,
# and with osroot as well, files are read as on Windows.
PORTABLE = $(sort $(dir $(shell grep -rlE '^//go:build .*portable' --include='*.go' --exclude='*_test.go' ./internal)))

.PHONY: build test test-servers test-wine test-arm64 fuzz strain bench docs lint dist audit release tools clean

build:
	go build -trimpath -o bin/ ./cmd/paddock

# These tests compute in one goroutine. The race detector would find nothing, and slow them several times.
ONE_GOROUTINE := TestTextsThatWaitForAnInner|RandomPatternsAgreeWithRegexp|TestPatternErrors|ExponentialPatternIsCutShort|TestWorkIsLinear|TestFindInAgreesWithFind|TestFindInHoldsLittle|TestDamagedContent|TestContentMayEndAnywhere|TestFloodsTakeBoundedMemory|TestExcerptsAgreeWithTheWholeOutput|TestFailuresSurviveNoise
# No build tag changes what these check: the source, the catalogue, a client's side, the kernel's.
TAG_FREE := TestImport|TestHints|OneOwner|TestHeaders|TestDocs|StayWithinTheirSize|ChosenLibraries|TestCatalogue|TypeScriptClient|NoLanguageServerOutlives|Consent|TestDoctor|TestServersSee|TestClangd|TestTheOperatorGoverns|TestPackageTools|TestToolchains|TestGoBuilds|TestCargo|Network|NamedHosts|TestANamedPort|ItsCap|IsCapped|TestAJobThatFills|TestAJobLeavesRoom
# osroot changes only how a file is opened.
OSROOT_FREE := NeverStale|Snapshots|LookingAt|Kill|TestAnyScript|TestLongMixed|TestEditorIn
OSROOT_E2E := TestScenarios/(files|search|shell)|TestDeniedContentNeverLeaves/(fs_.*|search)|TestReadOnlyHasNoEffects|TestOfManyWriters|TestReplaced|TestNamedPipe|TestSearchPasses|TestSecretsAre

# Each is the arguments of one go test.
RUNS = '-race -skip $(ONE_GOROUTINE) ./...' \
	'-run $(ONE_GOROUTINE) ./internal/search/match ./internal/syntax/pattern ./internal/secret ./internal/run ./internal/shell' \
	'-tags portable -skip $(TAG_FREE) $(filter-out ./internal/workspace/%,$(PORTABLE)) ./internal/workspace/... ./internal/e2e' \
	'-tags portable,osroot -skip $(OSROOT_FREE) ./internal/workspace/...' \
	'-tags portable,osroot -run $(OSROOT_E2E) ./internal/e2e'

# PACKAGES picks some, to test with the race detector alone, as in `make test PACKAGES=./internal/lsp/...`.
# By default the race detector sleeps for a second as each process exits.
test:
	@.ci/tools || echo "Going on. The tests that need those will be listed at the end."
	@GORACE=atexit_sleep_ms=0 go run ./internal/testkit/gotest $(if $(PACKAGES),'-race $(PACKAGES)',$(RUNS))

# The slow language servers, each against the binary. SERVERS picks some, as in `make test-servers SERVERS=java`.
test-servers: tools
	.ci/servers
	CI=true go test -tags servers -count=1 -timeout=30m -parallel=2 -run 'TestSlowServers/$(SERVERS)' ./internal/e2e

test-wine:
	go test -tags wine -count=1 -timeout=30m -run Wine ./internal/e2e

# The prefilter's vector loops for arm64, under Debian's qemu-user.
test-arm64:
	CGO_ENABLED=0 GOARCH=arm64 go test -count=1 -exec qemu-aarch64 ./internal/search/match

# BENCH picks families, as in `make bench BENCH=Read`. TAGS=portable leaves out Linux's fast paths.
bench: tools
	go test -tags 'bench,$(TAGS)' -count=1 -timeout=60m -v -run '$(BENCH)' ./internal/bench

# Runs each fuzz target in turn. An input that fails is written beside its package, to be kept as a seed.
# Before Go 1.27 the end of FUZZTIME can pass for a failure (go.dev/issue/75804).
FUZZTIME := 2m
fuzz: export GOTOOLCHAIN = $(RELEASE_GO)
fuzz:
	@git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s "./$${file%/*}" || exit 1; done

strain:
	go test -count=1 -timeout=60m -v -run TestStrain ./internal/e2e -strain 100000

# Rewrites docs/tools.md and the schema snapshots from the registry.
docs:
	go test -count=1 -run TestCatalogue ./internal/e2e -update

# Built with -trimpath, a package is shared between checkouts. But the linters read cgo's package by the
# paths in what cgo wrote, which are those of the first checkout to build it.
CGO_PACKAGE := ./internal/syntax/sitter
lint:
	@unformatted=$$(gofmt -l cmd internal); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	@! grep -rn --include='*.go' '//nolint:' cmd internal || { echo 'Put the exception in .golangci.yml, which says why.'; exit 1; }
	actionlint
	golangci-lint run $(CGO_PACKAGE)
	@echo "golangci-lint run, on every other package"
	@GOFLAGS=-trimpath golangci-lint run $$(go list -e -tags bench,wine ./... | sed 's/^paddock/./' | grep -vx $(CGO_PACKAGE))
	GOFLAGS=-trimpath golangci-lint run --build-tags portable $(PORTABLE)
	GOFLAGS=-trimpath golangci-lint run --build-tags portable,osroot ./internal/workspace/internal/disk/
	CGO_ENABLED=0 GOOS=darwin go vet -trimpath ./...
	CGO_ENABLED=0 GOOS=windows go vet -trimpath ./...

# What is shipped is built, tested and audited with a Go that has the latest security fixes.
RELEASE_GO := go1.27.3
dist audit release: export GOTOOLCHAIN := $(RELEASE_GO)

# TARGETS picks systems, as in `make dist TARGETS=windows-amd64`.
dist:
	.ci/dist $(TARGETS)

audit: build
	.ci/audit

release: test dist
	$(MAKE) audit || { rm -rf dist; exit 1; }

tools:
	.ci/tools

clean:
	rm -rf bin dist

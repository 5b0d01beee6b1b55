package match

// Every arm64 processor that Go runs on has Advanced SIMD.
const hasVectors = true

module github.com/orrery/orrery

go 1.26.0

require (
	github.com/alecthomas/kong v1.17.0
	github.com/google/go-cmp v0.7.0
	golang.org/x/sys v0.50.0
	golang.org/x/term v0.48.0
)

require (
	github.com/ByteArena/box2d v1.0.2
	github.com/klauspost/compress v1.21.0
)

require github.com/pmezard/go-difflib v1.0.0 // indirect

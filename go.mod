module github.com/orrery/orrery

go 1.26.0

require (
	github.com/alecthomas/kong v1.17.0
	github.com/google/go-cmp v0.7.0
	golang.org/x/sys v0.50.0
	golang.org/x/term v0.48.0
)

require github.com/ByteArena/box2d v1.0.2

require github.com/tailscale/hujson v0.0.0-20260727124030-b80ff77dac4f // indirect

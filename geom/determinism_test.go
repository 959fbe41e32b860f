package geom

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// Stored worlds and replays depend on these bits, so a new digest is a breaking
// change.
func TestResultsKeepTheirBits(t *testing.T) {
	r, digest := newRandom(), sha256.New()
	for range 500 {
		a, q, v := r.pose().Mul(r.pose()), r.quat(), r.vec()
		inverse, _ := a.Inverse()
		_, rotation, scale, _ := a.Decompose()
		for _, result := range []any{
			a, inverse, rotation, scale, a.Point(v), Box{Max: Vec3{1, 2, 3}}.Transform(a),
			q.Mul(rotation), q.Rotate(v), q.Slerp(rotation, r.number()), q.Heading(),
			AxisAngle(v, r.number()*100), Heading(r.number()), v.Lerp(scale, r.number()),
		} {
			if err := binary.Write(digest, binary.LittleEndian, result); err != nil {
				t.Fatal(err)
			}
		}
	}
	const want = "e5e17eea53837952"
	if got := fmt.Sprintf("%x", digest.Sum(nil)[:8]); got != want {
		t.Errorf("digest = %s, want %s", got, want)
	}
}

func TestNothingIsFusedOnArm64(t *testing.T) {
	goTool, err := exec.LookPath("go")
	if err != nil || testing.Short() {
		t.Skip("needs the go command and a cross-compilation")
	}
	build := exec.CommandContext(t.Context(), goTool, "build", "-gcflags=-S", ".", "./testdata/caller")
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
	listing, err := build.CombinedOutput()
	if err != nil || !bytes.Contains(listing, []byte("FMULD")) || !bytes.Contains(listing, []byte("caller.Products")) {
		t.Fatalf("no assembly listing: %v\n%.2000s", err, listing)
	}
	for _, line := range regexp.MustCompile(`.*\tFN?M(ADD|SUB)[DS]\t.*`).FindAll(listing, -1) {
		t.Errorf("round this product with float64(...): %s", line)
	}
}

package client

import (
	"testing"
	"time"
)

func TestAnInputIsAimedAtThePictureThatWasLastDrawn(t *testing.T) {
	c := &Client{now: time.Second}
	expect := func(when string, want time.Duration) {
		t.Helper()
		if got := c.shown(); got != want {
			t.Errorf("%s the picture is that of %v, and should be that of %v", when, got, want)
		}
	}
	expect("with no motion", c.now)
	motion := NewMotion(c, MotionConfig{})
	c.now = 2 * time.Second
	for range Bodies[struct{}](motion) {
		t.Error("there is something to draw")
	}
	c.now += maxPictureAge
	expect("after drawing", 2*time.Second)
	c.now++
	expect("long after drawing", c.now)
}

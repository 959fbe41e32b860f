package protocol_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/value/wire"
)

var calls = []protocol.Call{
	{Kind: protocol.Hello, Token: "sésame"},
	{Kind: protocol.Watch, Sector: "north", Resume: 300},
	{Kind: protocol.Unwatch, Sector: "north"},
	{Kind: protocol.Command, ID: protocol.MaxNumber, Sector: "north", Key: "ship/ada", Type: 130, Value: []byte{1, 2}},
	{Kind: protocol.Request, ID: 2, Sector: "south", Type: 3, Value: []byte{}},
	{Kind: protocol.Locate, ID: 1 << 40, Key: "ship/ada"},
	{Kind: protocol.Command, Session: protocol.MaxNumber, After: 1 << 50, ID: 1<<50 + 1, Sector: "north", Key: "ship/ada", Type: 4, Value: []byte{3}},
	{Kind: protocol.Renew, Token: "fresh"},
	{Kind: protocol.Hello, Token: "sésame", Client: "0123456789abcdef", Since: 1 << 50},
	{Kind: protocol.Watch, Sector: "north", Resume: 300, Edits: true},
}

func FuzzReadCall(f *testing.F) {
	for _, call := range slices.Concat(calls, controlCalls) {
		data := call.Append(nil)
		f.Add(data)
		f.Add(data[:len(data)-1])
		f.Add(append(data, 0))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		call, err := protocol.ReadCall(data)
		if err != nil {
			if !errors.Is(err, wire.ErrDamaged) {
				t.Fatal(err)
			}
			return
		}
		again, err := protocol.ReadCall(call.Append(nil))
		if err != nil || !reflect.DeepEqual(again, call) || max(call.ID, call.Resume) > protocol.MaxNumber || call.Type < 0 {
			t.Fatalf("%+v comes back as %+v, %v", call, again, err)
		}
	})
}

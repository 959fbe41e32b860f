//go:build !js

package natstest

import (
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

func TestShippedConfigSyncsEveryWrite(t *testing.T) {
	dir := t.TempDir()
	for name, value := range map[string]string{
		"NATS_NAME": "nats-1", "NATS_LISTEN": "127.0.0.1:4222", "NATS_PASSWORD": "game-secret", "NATS_STORE": dir,
		"NATS_ROUTE_LISTEN": "127.0.0.1:6222", "NATS_ROUTE_PASSWORD": "route-secret",
		"NATS_ROUTES": `["nats://route:route-secret@127.0.0.1:6222", "nats://route:route-secret@127.0.0.1:6223", "nats://route:route-secret@127.0.0.1:6224"]`,
	} {
		t.Setenv(name, value)
	}
	o, err := server.ProcessConfigFile(ConfigFile(t)) // which starts nothing
	if err != nil {
		t.Fatal(err)
	}
	if !o.JetStream || !o.SyncAlways || o.StoreDir != dir {
		t.Errorf("JetStream %v, syncing always %v, in %q", o.JetStream, o.SyncAlways, o.StoreDir)
	}
	if o.ServerName != "nats-1" || o.Port != 4222 || o.Username != "orrery" || o.Password != "game-secret" {
		t.Errorf("server %q on port %d, for %q with %q", o.ServerName, o.Port, o.Username, o.Password)
	}
	if o.Cluster.Port != 6222 || o.Cluster.Password != "route-secret" || len(o.Routes) != 3 {
		t.Errorf("routes %v from port %d, with %q", o.Routes, o.Cluster.Port, o.Cluster.Password)
	}
}

package jetstream

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	js "github.com/nats-io/nats.go/jetstream"
)

// format is the version of everything in this file, and of what the messages hold.
const format = 1

const (
	formatKey   = "orrery.format" // in the metadata of the index
	logKey      = "orrery.log"    // in the metadata of a log's stream
	spillHeader = "Orrery-Object" // on a record whose data is an object: the hash of that
	partHeader  = "Orrery-Part"   // on a chunk of an object: its number, from 0
	// generationHeader, on a message of the index, has what follows the names of the log's stream and subject.
	generationHeader = "Orrery-Generation"
	sealHeader       = "Orrery-Removed" // on the message that ends a log which is being removed
)

// layout is a game's name. Its methods give the names of the game's streams and subjects. The name has no
// underscore or dot, so those of two games never collide.
type layout string

// keyOf returns what stands for a log in stream names and subjects: a readable hint, and a hash of the name.
// NATS names a folder after each stream, so the key is safe on any file system.
func keyOf(log string) string {
	hint := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(log))
	sum := sha256.Sum256([]byte(log))
	return fmt.Sprintf("%.24s-%x", hint, sum[:16])
}

// token makes any text one token of a subject.
func token(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }

func parseToken(token string) (text string, ok bool) {
	data, err := base64.RawURLEncoding.DecodeString(token)
	return string(data), err == nil
}

func (l layout) indexStream() string               { return string(l) + "_index" }
func (l layout) indexFilter() string               { return string(l) + ".index.*" }
func (l layout) indexSubject(log string) string    { return string(l) + ".index." + keyOf(log) }
func (l layout) logStream(log string) string       { return string(l) + "_log_" + keyOf(log) }
func (l layout) logSubject(log string) string      { return string(l) + ".log." + keyOf(log) }
func (l layout) postSubject(address string) string { return string(l) + ".post." + address }
func (l layout) leaseStream() string               { return "KV_" + string(l) + "_leases" }
func (l layout) leaseSubject(key string) string    { return "$KV." + string(l) + "_leases." + key }
func (l layout) objectBucket() string              { return string(l) + "_objects" }
func (l layout) objectStream() string              { return "OBJ_" + l.objectBucket() }
func (l layout) chunkSubject(upload string) string { return "$O." + l.objectBucket() + ".C." + upload }

// reserveSubject has one token where an upload has four, so no object's filter matches it.
func (l layout) reserveSubject() string { return l.chunkSubject("reserve") }

func (l layout) metaSubject(object string) string {
	return "$O." + l.objectBucket() + ".M." + base64.URLEncoding.EncodeToString([]byte(object))
}

// streamConfig has no limit of age or size. If a limit is set and reached, writes fail.
func streamConfig(name string, replicas int, subjects ...string) js.StreamConfig {
	return js.StreamConfig{
		Name: name, Subjects: subjects, Replicas: replicas, Storage: js.FileStorage, Discard: js.DiscardNew,
		MaxMsgs: -1, MaxBytes: -1, MaxMsgsPerSubject: -1, MaxConsumers: -1, AllowDirect: true, DenyDelete: true,
	}
}

func (l layout) indexConfig(replicas int) js.StreamConfig {
	config := streamConfig(l.indexStream(), replicas, l.indexFilter())
	config.Metadata = map[string]string{formatKey: strconv.Itoa(format)}
	return config
}

func (l layout) logConfig(log, generation string, replicas int, first uint64) js.StreamConfig {
	config := streamConfig(l.logStream(log)+generation, replicas, l.logSubject(log)+generation)
	config.Metadata = map[string]string{logKey: log}
	if first > 1 {
		config.FirstSeq = first
	}
	return config
}

func (l layout) leaseConfig(replicas int, leaseTime time.Duration) js.StreamConfig {
	config := streamConfig(l.leaseStream(), replicas, l.leaseSubject(">"))
	config.MaxMsgsPerSubject, config.MaxAge, config.AllowRollup = 1, leaseTime, true
	return config
}

func (l layout) objectConfig(replicas int) js.StreamConfig {
	config := streamConfig(l.objectStream(), replicas, l.chunkSubject(">"), l.metaSubject("")+">")
	config.AllowRollup = true
	return config
}

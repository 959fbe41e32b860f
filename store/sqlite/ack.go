//go:build !wasm

package sqlite

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"

	"github.com/orrery/orrery/store"
)

// ack names the last record whose commit was acknowledged. It is kept in a file beside the database, to reveal lost
// commits. They are lost only from the end, and a log's last record goes only after its ack, so a database that has
// the ack's record has every commit before it. The zero ack names none.
type ack struct {
	log      string
	sequence uint64
}

// An ack's file has a CRC-32 of the rest, the sequence, the length of the log's name and the name.
const (
	ackNameAt = 4 + 8 + 1
	ackBytes  = ackNameAt + store.MaxName
)

// write replaces the ack in a file. It does not sync: after a power cut the file may name an earlier
// record or be torn, and neither can make a whole database look short.
func (a ack) write(file *os.File) error {
	var data [ackBytes]byte
	binary.LittleEndian.PutUint64(data[4:], a.sequence)
	data[ackNameAt-1] = byte(len(a.log))
	copy(data[ackNameAt:], a.log)
	binary.LittleEndian.PutUint32(data[:], crc32.ChecksumIEEE(data[4:]))
	_, err := file.WriteAt(data[:], 0)
	return err
}

// readAck returns the ack beside a database, which is zero if the file is missing or torn.
func readAck(database string) (ack, error) {
	data, err := os.ReadFile(database + ackSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return ack{}, nil
	}
	if len(data) != ackBytes || binary.LittleEndian.Uint32(data) != crc32.ChecksumIEEE(data[4:]) {
		return ack{}, err
	}
	length := min(int(data[ackNameAt-1]), store.MaxName)
	return ack{string(data[ackNameAt:][:length]), binary.LittleEndian.Uint64(data[4:])}, nil
}

func removeAck(database string) error {
	if err := os.Remove(database + ackSuffix); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

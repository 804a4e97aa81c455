package remember

import (
	"bufio"
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"fmt"
	"os"
	"sync"
	"time"

	"keyusher/scrub"
)

// A session's file is this line, with the Unix milliseconds of its first Save
// and of its expiry, and then the state under AES-GCM, which covers the line too.
const headerFormat = "keyusher session 1 %d %d\n"

type header struct{ since, expires time.Time }

func (h header) bytes() []byte {
	return fmt.Appendf(nil, headerFormat, h.since.UnixMilli(), h.expires.UnixMilli())
}

func parseHeader(line []byte) (header, error) {
	var since, expires int64
	_, err := fmt.Sscanf(string(line), headerFormat, &since, &expires)
	return header{time.UnixMilli(since), time.UnixMilli(expires)}, err
}

func readHeader(path string) (header, error) {
	file, err := os.Open(path)
	if err != nil {
		return header{}, err
	}
	defer func() { _ = file.Close() }()
	line, err := bufio.NewReader(file).ReadSlice('\n')
	if err != nil {
		return header{}, err
	}
	return parseHeader(line)
}

// memory is one job's executor.Memory.
type memory struct {
	store                  *Store
	name, generation, path string
	key                    []byte
	lifetime               time.Duration

	mu sync.Mutex
	// kept dates the session that this job loaded or saved. Saving it again
	// keeps these dates, or a session in daily use would never expire.
	kept *header
}

// Load takes a missing, damaged, foreign or expired file for none: a real login
// is the cure for each.
func (m *memory) Load(context.Context) (scrub.Secret, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.forgotten() {
		return scrub.Secret{}, nil
	}
	h, state, err := m.read()
	if err != nil {
		return scrub.Secret{}, nil
	}
	if !m.store.now().Before(h.expires) {
		_ = removeFile(m.path) // Sweep reports what cannot be removed
		return scrub.Secret{}, nil
	}
	if m.store.now().Before(h.since.Add(m.lifetime)) {
		m.kept = &h
		return scrub.NewSecret(string(state)), nil
	}
	return scrub.Secret{}, nil
}

func (m *memory) read() (header, []byte, error) {
	content, err := os.ReadFile(m.path)
	if err != nil {
		return header{}, nil, err
	}
	line := content[:bytes.IndexByte(content, '\n')+1]
	h, err := parseHeader(line)
	if err != nil {
		return header{}, nil, err
	}
	aead, err := m.cipher()
	if err != nil {
		return header{}, nil, err
	}
	state, err := aead.Open(nil, nil, content[len(line):], line)
	return h, state, err
}

func (m *memory) Save(_ context.Context, state scrub.Secret) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.forgotten() {
		return nil
	}
	if state.Empty() {
		m.kept = nil
		return storeFault(removeFile(m.path))
	}
	now := m.store.now()
	if hour := now.Truncate(time.Hour).Unix(); m.store.sweptIn.Swap(hour) != hour {
		_ = m.store.Sweep() // what it misses is expired, and so harmless
	}
	if m.kept == nil {
		m.kept = &header{since: now, expires: now.Add(m.lifetime)}
	}
	if !now.Before(m.kept.expires) {
		return nil
	}
	aead, err := m.cipher()
	if err != nil {
		return err
	}
	line := m.kept.bytes()
	return storeFault(m.store.write(m.path, aead.Seal(bytes.Clone(line), nil, []byte(state.Reveal()), line)))
}

func (m *memory) forgotten() bool { return m.store.generation(m.name) != m.generation }

func (m *memory) cipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(m.key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

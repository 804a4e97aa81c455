package remember

import (
	"bufio"
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"keyusher/secret"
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

// memory is one job's secret.Memory.
type memory struct {
	store                  *Store
	name, generation, path string
	binding                []string
	lifetime               time.Duration

	mu sync.Mutex
	// kept dates the session that this job loaded or saved. Saving it again
	// keeps these dates, or a session in daily use would never expire.
	kept *header
}

// Load takes a missing, damaged, foreign or expired file for none: a real login
// is the cure for each.
func (m *memory) Load(context.Context) (secret.Value, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.forgotten() {
		return secret.Value{}, nil
	}
	h, state, err := m.read()
	if err != nil {
		return secret.Value{}, nil
	}
	if !m.store.now().Before(h.expires) {
		_ = removeFile(m.path) // Sweep reports what cannot be removed
		return secret.Value{}, nil
	}
	if m.store.now().Before(h.since.Add(m.lifetime)) {
		m.kept = &h
		return secret.New(string(state)), nil
	}
	return secret.Value{}, nil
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
	for _, key := range slices.Backward(m.store.keys()) {
		aead, err := m.cipher(key)
		if err != nil {
			return header{}, nil, err
		}
		if state, err := aead.Open(nil, nil, content[len(line):], line); err == nil {
			return h, state, nil
		}
	}
	return header{}, nil, os.ErrInvalid
}

func (m *memory) Save(_ context.Context, state secret.Value) error {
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
	keys := m.store.keys()
	aead, err := m.cipher(keys[len(keys)-1])
	if err != nil {
		return err
	}
	line := m.kept.bytes()
	return storeFault(m.store.write(m.path, aead.Seal(bytes.Clone(line), nil, []byte(state.Reveal()), line)))
}

func (m *memory) forgotten() bool { return m.store.generation(m.name) != m.generation }

func (m *memory) cipher(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(derive(key, "key", m.binding...))
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

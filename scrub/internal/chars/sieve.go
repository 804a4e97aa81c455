package chars

// Sieve answers "surely not" for most keys, in one memory access.
type Sieve [1 << 12]uint64

func sieveBit(key uint64) (word uint64, bit uint64) {
	key = key * 0x9e3779b97f4a7c15 >> 46
	return key >> 6, 1 << (key & 63)
}

// Add lets a key through.
func (s *Sieve) Add(key uint64) {
	word, bit := sieveBit(key)
	s[word] |= bit
}

// MayHave is true of each key that was added, and of few others.
func (s *Sieve) MayHave(key uint64) bool {
	word, bit := sieveBit(key)
	return s[word]&bit != 0
}

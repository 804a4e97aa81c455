// Package acl gives one user rights to a file, through Linux's access control
// lists. Unlike a group, that takes neither root nor a new login.
package acl

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Rights are the three bits of a file's mode.
type Rights uint16

// The rights.
const (
	Enter Rights = 1 << iota
	Write
	Read
)

// The kernel keeps a list in an attribute: a version, then entries in the order of their tags.
const (
	own       = "system.posix_acl_access"
	inherited = "system.posix_acl_default"
	version   = 2

	tagOwner, tagUser, tagGroup, tagMask, tagOthers = 0x01, 0x02, 0x04, 0x10, 0x20
	noID                                            = math.MaxUint32
)

type entry struct {
	Tag    uint16
	Rights Rights
	ID     uint32
}

// Allow adds to a user's rights.
func Allow(path string, uid int, rights Rights) error { return add(path, own, uid, rights) }

// AllowInNew adds to a user's rights in what is made in a folder from now on,
// as far as the group's bits in the mode that it is made with allow.
func AllowInNew(dir string, uid int, rights Rights) error { return add(dir, inherited, uid, rights) }

// Revoke takes users off both of a file's lists.
func Revoke(path string, uids ...int) error {
	for _, attribute := range []string{own, inherited} {
		list, err := read(path, attribute)
		if err != nil {
			return err
		}
		rest := slices.DeleteFunc(slices.Clone(list), func(e entry) bool { return e.Tag == tagUser && slices.Contains(uids, int(e.ID)) })
		if len(rest) == len(list) {
			continue
		}
		const unnamed = 4 // the owner, the group, the mask and others
		if len(rest) == unnamed {
			rest[1].Rights &= rest[2].Rights
			rest = slices.Delete(rest, 2, 3) // which the kernel turns back into a plain mode
			if attribute == inherited {
				rest = nil
			}
		}
		if err := write(path, attribute, rest); err != nil {
			return err
		}
	}
	return nil
}

func add(path, attribute string, uid int, rights Rights) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	list, err := read(path, attribute)
	if err != nil {
		return err
	}
	if mode := Rights(info.Mode().Perm()); list == nil {
		list = []entry{{tagOwner, mode >> 6, noID}, {tagGroup, mode >> 3 & 7, noID}, {tagOthers, mode & 7, noID}}
	}
	// A user who is named no longer counts among others.
	rights |= list[len(list)-1].Rights
	for _, wanted := range []entry{{tagUser, 0, uint32(uid)}, {tagMask, groupRights(list), noID}} {
		at, found := slices.BinarySearchFunc(list, wanted, func(a, b entry) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.ID, b.ID)) })
		if !found {
			list = slices.Insert(list, at, wanted)
		}
		list[at].Rights |= rights
	}
	return write(path, attribute, list)
}

func groupRights(list []entry) Rights {
	return list[slices.IndexFunc(list, func(e entry) bool { return e.Tag == tagGroup })].Rights
}

func read(path, attribute string) ([]entry, error) {
	const largestAttribute = 64 << 10
	value := make([]byte, largestAttribute)
	size, err := unix.Getxattr(path, attribute, value)
	if errors.Is(err, unix.ENODATA) {
		return nil, nil
	} else if err != nil {
		return nil, &fs.PathError{Op: "read the access list of", Path: path, Err: err}
	}
	list := make([]entry, (size-4)/binary.Size(entry{}))
	_, err = binary.Decode(value[4:size], binary.LittleEndian, list)
	return list, err
}

func write(path, attribute string, list []entry) error {
	value, _ := binary.Append(binary.LittleEndian.AppendUint32(nil, version), binary.LittleEndian, list) // entries have a fixed size
	if err := unix.Setxattr(path, attribute, value, 0); err != nil {
		return &fs.PathError{Op: "set the access list of", Path: path, Err: err}
	}
	return nil
}

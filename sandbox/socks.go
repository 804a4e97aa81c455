package sandbox

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strconv"
)

// Chrome speaks SOCKS5 (RFC 1928) to the proxy. Unlike an HTTP proxy, this
// reads nothing of a request, and its failures cannot pass for a page.
const (
	socksVersion = 5
	socksConnect = 1
	socksByName  = 3

	socksGranted = 0
	socksRefused = 2
)

var errNotSOCKS = errors.New("not a SOCKS5 request to connect to a name")

// readSOCKS returns the host and port that Chrome asks for. It sends even an
// IP address as a name.
func readSOCKS(conn io.ReadWriter) (hostPort string, err error) {
	var buf [255 + 2]byte
	read := func(n int) []byte {
		if err == nil {
			_, err = io.ReadFull(conn, buf[:n])
		}
		return buf[:n]
	}
	greeting := read(2)
	if err != nil || greeting[0] != socksVersion {
		return "", errNotSOCKS
	}
	if read(int(greeting[1])); err == nil {
		_, err = conn.Write([]byte{socksVersion, 0})
	}
	request := read(5)
	if err != nil || request[0] != socksVersion || request[1] != socksConnect || request[3] != socksByName {
		return "", errNotSOCKS
	}
	size := int(request[4])
	target := read(size + 2)
	return net.JoinHostPort(string(target[:size]), strconv.Itoa(int(binary.BigEndian.Uint16(target[size:])))), err
}

func answerSOCKS(conn io.Writer, code byte) error {
	_, err := conn.Write([]byte{socksVersion, code, 0, 1, 0, 0, 0, 0, 0, 0})
	return err
}

package setup

import "errors"

func stopListener(string) error { return errors.ErrUnsupported }

package console

import "net/http"

func (c *Console) handler() http.Handler { return http.NotFoundHandler() }

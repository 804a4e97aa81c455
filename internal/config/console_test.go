package config

import "testing"

func TestConsoleSettings(t *testing.T) {
	for config, valid := range map[Console]bool{
		{}:                                true,
		{Address: "[::1]:7421"}:           true,
		{Address: "7421"}:                 false,
		{Address: "10.0.0.5:7421"}:        false,
		{URL: "https://console.example"}:  true,
		{URL: "http://localhost:9000"}:    true,
		{URL: "http://console.example"}:   false,
		{CertFile: "c"}:                   false,
		{Off: true, Address: "0.0.0.0:1"}: true,

		{Address: "10.0.0.5:7421", CertFile: "c", KeyFile: "k"}:                         true,
		{Address: ":7421", CertFile: "c", KeyFile: "k"}:                                 false,
		{Address: ":7421", CertFile: "c", KeyFile: "k", URL: "https://console.example"}: true,
	} {
		if err := config.Validate(); (err == nil) != valid {
			t.Errorf("%+v: %v", config, err)
		}
	}
}

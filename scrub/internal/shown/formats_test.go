package shown

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	_ "github.com/zricethezav/gitleaks/v8/version" // keeps the module in go.mod, without what its scanner needs
)

type gitleaksRule struct{ ID, Regex string }

// shapeRules returns the rules of gitleaks that need no word beside the token.
func shapeRules(t *testing.T) []gitleaksRule {
	t.Helper()
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/zricethezav/gitleaks/v8").Output()
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "config", "gitleaks.toml"))
	if err != nil {
		t.Fatal(err)
	}
	var config struct{ Rules []gitleaksRule }
	if err := toml.Unmarshal(data, &config); err != nil {
		t.Fatal(err)
	}
	others := []string{
		"curl-auth-header", "curl-auth-user", "kubernetes-secret-yaml", "nuget-config-password", "freemius-secret-key", "private-key", // go by words
		"flutterwave-public-key", // is no secret
	}
	return slices.DeleteFunc(config.Rules, func(rule gitleaksRule) bool {
		return rule.Regex == "" || strings.Contains(rule.Regex, "{0,50}?") || slices.Contains(others, rule.ID)
	})
}

// sampler writes text that a rule matches, and notes which bytes it drew at random.
type sampler struct {
	random *rand.Rand
	avoid  string
	text   []byte
	drawn  []bool
}

func (s *sampler) write(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		s.text, s.drawn = append(s.text, string(re.Rune)...), append(s.drawn, make([]bool, len(re.Rune))...)
	case syntax.OpAnyCharNotNL: // a dot that was meant as one
		s.text, s.drawn = append(s.text, '.'), append(s.drawn, false)
	case syntax.OpCharClass:
		var choices []byte
		for bounds := range slices.Chunk(re.Rune, 2) {
			for c := bounds[0]; c <= min(bounds[1], '~'); c++ {
				if c >= ' ' && !strings.ContainsRune(s.avoid, c) {
					choices = append(choices, byte(c))
				}
			}
		}
		if slices.Contains(choices, ' ') || len(choices) == 0 { // what stands around the token
			choices = []byte{' '}
		}
		s.text, s.drawn = append(s.text, choices[s.random.IntN(len(choices))]), append(s.drawn, len(choices) > 4)
	case syntax.OpAlternate:
		s.write(re.Sub[s.random.IntN(len(re.Sub))])
	case syntax.OpQuest, syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		least, most := re.Min, max(re.Min, re.Max)
		if re.Op == syntax.OpQuest {
			most = 1
		} else if re.Op != syntax.OpRepeat {
			least, most = 10, 24
		}
		for range least + s.random.IntN(most-least+1) {
			s.write(re.Sub[0])
		}
	default:
		for _, part := range re.Sub {
			s.write(part)
		}
	}
}

// shows reports whether twelve of the drawn bytes in a row get no label.
func (s *sampler) shows() bool {
	for _, h := range Find(Source{Text: string(s.text)}) {
		clear(s.drawn[h.Start:h.End])
	}
	run := 0
	return slices.ContainsFunc(s.drawn, func(drawn bool) bool {
		if run++; !drawn {
			run = 0
		}
		return run >= 12
	})
}

func TestFormatsThatGitleaksKnowsByShape(t *testing.T) {
	// Where a rule also takes what we keep, or takes in more than the secret.
	narrow := strings.NewReplacer(
		"|[a-fA-F0-9]{40})", ")", // a commit
		"https://[a-z0-9]+", "https://team",
		`\d{15,16}`, "402118853907164", // an app's public number
		"[a-z0-9]{8}-([a-z0-9]{4}-){3}[a-z0-9]{12}", "0b9d6f52-31ac-4e87-a1d3-5c7e2f8b9a40",
		`\b(ey[a-zA-Z0-9]{17,}\.ey`, `\b(eyJ[a-zA-Z0-9]{17,}\.eyJ`, // every JSON object starts so
		`\\[nr]`, " ", `\r\n`, "", "(?i)", "", "(?i:", "(?:",
	)
	rules := shapeRules(t)
	if len(rules) < 100 {
		t.Fatalf("only %d rules were read", len(rules))
	}
	for _, rule := range rules {
		random := rand.New(rand.NewPCG(1, 2))
		for i := range 20 {
			source := narrow.Replace(rule.Regex)
			if i%2 == 0 && strings.Contains(rule.Regex, "(?i") {
				source = strings.ReplaceAll(source, "[a-z", "[a-zA-Z")
			}
			re, err := syntax.Parse(source, syntax.Perl)
			if err != nil {
				t.Fatal(err)
			}
			s := sampler{random: random, avoid: `=\`} // rules allow these anywhere, but tokens have them as padding at most
			if strings.Contains(source, "https") {
				s.avoid += "/"
			}
			if s.write(re); s.shows() {
				t.Errorf("%s: %s shows", rule.ID, s.text)
				break
			}
		}
	}
}

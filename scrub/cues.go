package scrub

import (
	"math/bits"
	"strings"
	"sync"

	"keyusher/dom"
)

// The lists of cueWords, as bits of a match.
const (
	cueSecret   uint64 = 1 << iota // says that something is a credential
	cueKey                         // the bare word, which also names database and issue keys
	cuePassword                    // a credential that may be made of words
	cueOrdinary                    // as a label's last word, says that it is no credential
	cueHarmless                    // the same, anywhere in a label
	cueChange                      // marks a commit message or an issue's title
	cueFiller                      // carries no meaning at a label's end
	cueYours                       // the rest are ways to announce a new credential
	cueMade
	cueCopy
	cueOnce

	cueCredential = cueSecret | cueKey | cuePassword
	cueAnnounces  = cueYours | cueMade | cueCopy | cueOnce
)

var cueWords = sync.OnceValue(func() *dom.Vocabulary {
	return dom.NewVocabulary(
		`*token | tokens | secret | secrets | *apikey | api key | api keys | access key | private key | license key | licence key |
		product key | setup key | recovery key | encryption key | signing key | master key | stream key | auth key | app key |
		account key | activation key | service key | credential | credentials | bearer | authorization | cookie | session id |
		seed | recovery code | backup code | access code | activation code | jeton | secreto | segredo | segreto | geheimnis |
		cle api | cle d api | clave api | clave de api | api schlussel | токен* | секрет* | 令牌 | 密钥 | 密鑰 | 金鑰 | 秘钥 |
		トークン | シークレット | apiキー | 토큰 | 시크릿`,
		`key | keys | *schlussel | cle | clef | clave | chave | chiave | sleutel | klucz | nyckel | anahtar* | ключ* | キー | 키`,
		`*password | passwords | passwd | pwd | pw | pass | passphrase | passcode | *passwort | kennwort | mot de passe |
		contrasena | senha | wachtwoord | haslo | losenord | парол* | 密码 | 密碼 | パスワード | 비밀번호`,
		`id | ids | uuid | guid | identifier | name | names | label | title | description | hint | type | kind | scope | scopes |
		commit | commits | sha | md | hash | checksum | digest | fingerprint | thumbprint | etag |
		revision | rev | parent | tree | branch | tag | version | build | release | merged | pushed | order | invoice | ticket |
		tracking | reference | ref | transaction | receipt | sku | serial | request | trace | job | file | path | owner | user |
		username | email | expires | expiry | expiration | date | length | policy | strength | prefix | algorithm | endpoint |
		url | uri | address | contract | imei | isbn | iban`,
		`public key | pubkey | primary key | foreign key | sort key | partition key | cache key | object key | issue key |
		project key | idempotency key | site key | sitekey | publishable | host key | ssh rsa | ssh ed 25519 | ecdsa sha 2 |
		page token | next token | continuation token`,
		`fix* | add | adds | added | update* | remove* | refactor* | bump* | merge* | revert* | rename* | improve* | handle* |
		support* | use | implement* | allow* | rotate* | refresh the | test* | document* | feat | chore | forgot* | change* | reset`,
		`is | was | are | value | no | nr | number | below | here | follows | now | ist | est | es | lautet`,
		`your | new | ihr* | dein* | neu* | votre | nouveau | nouvelle | tu | su | nuevo | nueva | seu | sua | ваш* | 您的 | 你的 | 新`,
		`generated | created | issued | regenerated | erstellt | generiert | genere* | cree* | generad* | cread* | создан* | 生成 | 创建 | 作成`,
		`copy | save | store | keep | paste | enter | kopier* | copie* | copia* | скопируйте | 复制 | コピー`,
		`again | once | safe | safely | secure | securely | share | erneut | 再次`,
	)
})

// calling is how firmly a page calls something a credential.
type calling int8

const (
	denied    calling = iota - 1 // it calls it something else
	uncalled                     // it says nothing
	nearby                       // it speaks of credentials close by
	announced                    // it introduces it as one
	named                        // its label ends in a word for one
)

// naming is what a label says of its value.
type naming struct {
	calling  calling
	cues     uint64
	explicit bool // the words surely are a label, and not just the text before the value
}

// readLabel judges the words that introduce a value: a field's name, a column's
// header, a key in JSON.
func readLabel(label string, explicit bool) naming {
	const longestLabel, labelWords = 120, 4
	vocabulary := cueWords()
	if len(label) > longestLabel {
		label = label[len(label)-longestLabel:]
	}
	cues := vocabulary.MatchName(label)
	if cues&(cueCredential|cueOrdinary|cueHarmless) == 0 {
		return naming{}
	}
	if aside := strings.IndexByte(label, '('); aside > 0 {
		label = label[:aside]
	}
	label = dom.FoldName(label)
	if head, _, cut := strings.Cut(label, " for "); cut && vocabulary.Match(head)&cueCredential != 0 {
		label = head
	}
	words := strings.Fields(label)
	if explicit && len(words) > 1 && every(words[len(words)-1], isDigit) { // "Key 2", "SHA256"
		words = words[:len(words)-1]
	}
	for len(words) > 1 && vocabulary.Match(words[len(words)-1])&cueFiller != 0 {
		words, explicit = words[:len(words)-1], true
	}
	// What the label's last word adds to it is what the value is.
	count := len(words)
	last := vocabulary.Match(strings.Join(words[max(0, count-1):], " ")) |
		vocabulary.Match(strings.Join(words[max(0, count-3):], " "))&^vocabulary.Match(strings.Join(words[max(0, count-3):max(0, count-1)], " "))
	switch {
	case cues&cueHarmless != 0, last&cueOrdinary != 0 && last&cueSecret == 0:
		return naming{denied, cues, explicit}
	case cues&cueCredential == 0:
		return naming{}
	case !explicit && (count > labelWords || cues&cueChange != 0):
		return naming{nearby, cues, explicit}
	case last&cueCredential != 0:
		return naming{named, cues, explicit}
	}
	return naming{announced, cues, explicit}
}

// labelBefore returns the words that lead up to a position, and whether
// punctuation makes them a label.
func labelBefore(text string, at int) (label string, explicit bool) {
	const reach = 100
	before := strings.TrimRight(text[max(0, at-reach):at], " \n\"'`“‘([<\\")
	label = strings.TrimRight(before, ":=：>→ \"'\\")
	explicit = len(label) < len(before)
	label = label[strings.LastIndexAny(label, "\n,;&?!{|")+1:]
	if stop := strings.LastIndex(label, ". "); stop >= 0 {
		label = label[stop+2:]
	}
	return label, explicit
}

// readSurroundings judges the sentences around a value.
func readSurroundings(before, after string) calling {
	cues, later := cueWords().Match(before), cueWords().Match(after)
	if cues&cueCredential != 0 {
		cues |= later & (cueCopy | cueOnce)
	} else if later&cueCredential != 0 && later&cueAnnounces != 0 {
		cues = later
	}
	switch {
	case cues&cueCredential == 0:
		return uncalled
	case bits.OnesCount64(cues&cueAnnounces) >= 2:
		return announced
	}
	return nearby
}

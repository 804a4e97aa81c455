package shown

import (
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
	cueYours                       // these four are ways to announce a new credential
	cueMade
	cueCopy
	cueOnce
	cuePoints // points to something further down
	cueCard
	cueSetting // a credential only as a setting's name
	cueOf      // what follows says whose it is
	cuePrivate // with cueAddress, says that an address is a credential
	cueAddress
	cueStandIn // stands where a password would
	cueCache
	cueAnswer // as a field's name, asks for what only the owner knows

	cueCredential = cueSecret | cueKey | cuePassword
	cueAnnounces  = cueYours | cueMade | cueCopy | cueOnce
)

var cueWords = sync.OnceValue(func() *dom.Vocabulary {
	return dom.NewVocabulary(
		`*token | tokens | secret | secrets | *apikey | api key | api keys | access key | private key | license key | licence key |
		product key | setup key | recovery key | encryption key | signing key | master key | stream key | auth key | app key |
		account key | activation key | service key | credential | credentials | bearer | authorization | cookie | session id | *sessionid | *sessid |
		seed | recovery code | backup code | access code | activation code | emergency code | setup code |
		jeton* | secreto | secreta | secrete | segredo | segreto | segreta | geheim* | credencial* | credenzial* | zugangsdaten | zugangscode |
		cle api | cle d api | cle d acces | clave api | clave de api | clave de acceso | chave api | chave de api | chave de acesso |
		chiave api | chiave di accesso | api schlussel | zugriffsschlussel | api sleutel | klucz api | api nyckel | api anahtar* |
		tokenu | tokenet | tokenul | tokenit | tokeni* | hemlig* | hemmelig* | salaisuu* | salainen | sekret | sekretny | tajn* | titok | titkos |
		belirtec* | gizli | rahasia | ma thong bao | bi mat | токен* | секрет* | таєм* | ключ api | ключ доступа | ключ доступу |
		μυστικ* | διακριτικ* | אסימון | האסימון | סודי | سري | السري | رمز الوصول | رمز مميز | توکن | محرمانه | टोकन | गुप्त | টোকেন |
		โทเค็น | โทเคน | รหัสลับ | คีย์ลับ | 令牌 | 密钥 | 密鑰 | 金鑰 | 秘钥 | 權杖 | 凭证 | 憑證 | 私钥 | 私鑰 |
		トークン | シークレット | apiキー | アクセスキー | 秘密鍵 | 秘密キー | 토큰 | 시크릿 | 비밀 키 | 액세스 키 | api 키`,
		`key | keys | authenticator | totp | *schlussel | cle | cles | clef | clave | claves | clau | chave | chaves | chiave | chiavi |
		*sleutel | klucz* | *nyckel | *nyckeln | *nøgle | *nøglen | *nøkkel | *nøkkelen | *avain | *avaimesi | klíč | kľúč | ključ | *kulcs |
		*kulcsa | cheie | cheia | raktas | atslēga | võti | anahtar* | kunci | khóa | ключ* | кључ | κλειδ* | מפתח | המפתח | مفتاح | المفتاح |
		کلید | कुंजी | คีย์ | キー | 鍵 | 키`,
		`*password | passwords | passwd | pwd | pw | pass | passphrase | passcode | psk | identified by | support pin | account pin | your pin |
		 community string | server community | rocommunity | rwcommunity |
		 *passwort | *kennwort | mot de passe |
		contrasena | contrasenya | senha | palavra passe | *wachtwoord | haslo | *losenord* | *passord* | adgangskode* | salasana* | heslo |
		geslo | lozinka | jelszo | jelszava | parola | parool | slaptazodis | sifre | sifreniz | kata sandi | kata laluan | mat khau |
		парол* | лозинка | κωδικος προσβασης | סיסמה | הסיסמה | كلمة المرور | كلمة السر | رمز عبور | گذرواژه | पासवर्ड | পাসওয়ার্ড | รหัสผ่าน |
		密码 | 密碼 | 口令 | パスワード | 비밀번호 | 암호`,
		`id | ids | uuid | guid | identifier | name | names | label | title | description | hint | type | kind | scope | scopes |
		commit | commits | sha | md | hash | checksum | digest | fingerprint | thumbprint | etag |
		revision | rev | parent | tree | branch | tag | version | build | release | merged | pushed | order | invoice | ticket |
		tracking | reference | ref | transaction | receipt | sku | serial | request | trace | job | file | path | owner | user |
		username | email | expires | expiry | expiration | date | length | policy | strength | prefix | algorithm | endpoint |
		url | uri | address | contract | imei | isbn | iban | vin | shipment | parcel | booking | customer | payment | subscription |
		instance | container | pod | workspace | coupon | voucher | bestellung | *bestellnummer | rechnung | *rechnungsnummer | commande | facture | pedido | factura |
		fatura | ordine | fattura | заказ | счет | коммит | 订单 | 订单号 | 注文番号 | 주문번호`,
		`public key | pubkey | primary key | foreign key | sort key | partition key | cache key | object key | issue key |
		project key | idempotency key | site key | sitekey | publishable | host key | ssh rsa | ssh ed 25519 | ecdsa sha 2 |
		page token | next token | continuation token | boarding pass | day pass | season pass |
		 offentlicher schlussel | cle publique | clave publica | chave publica |
		chiave pubblica | klucz publiczny | открытыи ключ | публичныи ключ | 公開鍵 | 公開キー | 공개 키`,
		`fix* | add | adds | added | update* | remove* | refactor* | bump* | merge* | revert* | rename* | improve* | handle* |
		support* | use | implement* | allow* | rotate* | refresh the | test* | document* | feat | chore | forgot* | change* | reset`,
		`is | was | are | value | no | nr | number | below | here | follows | now | ist | est | es | lautet | wert | valeur | valor | valore |
		jest | значение | temporal | temporaire | temporanea | temporaria | provisoire | provisoria | inicial | iniziale | tymczasowe`,
		`your | for you | new | ihr* | dein* | neu* | votre | nouveau | nouvelle | tu | su | nuevo | nueva | seu | sua | novo | nova | tuo | tua |
		nuovo | nuova | uw | jouw | nieuw* | twoj* | nowy | nowe | din | ditt | uusi | yeni | anda | baru | cua ban | ваш* | новыи |
		новии | 您的 | 你的 | 新 | あなたの | 새`,
		`generated | created | issued | regenerated | erstellt | generiert | genere* | cree* | generad* | cread* | criad* | gerad* |
		creato | creata | generato | generata | aangemaakt | gegenereerd | utworzon* | wygenerowan* | skapad* | oprettet | opprettet |
		luotu | vytvoren* | olusturuldu | dibuat | создан* | створен* | 生成 | 创建 | 建立 | 作成 | 発行 | 생성 | 발급`,
		`copy | save | store | keep | paste | enter | kopier* | speicher* | copie* | copia* | guard* | conserve* | salva* | kopieer | bewaar |
		skopiuj | zapisz | kopioi | zkopiruj* | kopyala* | salin | sao chep | скопируйте | сохраните | скопіюйте | انسخ | העתק |
		复制 | 複製 | 保存 | コピー | 복사`,
		`again | once | safe | safely | secure | securely | share | erneut | einmal | sicher* | fois | vez | segur* | sicur* | volta | opnieuw |
		veilig* | ponownie | igen | igjen | uudelleen | znovu | tekrar | больше не | один раз | 再次 | 一次 | 再表示 | 一度 | 다시`,
		`following | below | here | folgende* | suivant* | siguiente* | seguinte* | seguente*`,
		`card | cards | visa | mastercard | amex | *karte | carte | tarjeta | cartao | carta | карта | карты | カード | 卡 | 카드`,
		`auth | salt | pepper`,
		`for | fur | des | de | du | pour | del | para | do | da | di | della | per | voor | van | dla | для | от`,
		`secret* | privat* | prive* | privad* | geheim* | webhook* | reset | invite | invitation | magic | stream key | секретн* | приватн* | 非公開 | 私密`,
		`url | link | address | feed | server | adresse | lien | enlace | direccion | endereco | indirizzo | ссылка | адрес | 链接 | 地址 | アドレス`,
		`string | required | optional | example | redacted | filtered | hidden | masked | unchanged | invalid | incorrect | missing |
		disabled | enabled | must | undefined | xxx*`,
		`cache | caches | cached | caching`,
		`*code | codigo | codice | kod | код | コード | 验证码 | 코드 | pin | otp* | mfa | 2 fa | tan | cvv | cvc | security | verification | memorable |
		maiden | answer | question | *antwort | *frage | reponse | respuesta | resposta | risposta | ответ`,
	)
})

package csvimport

import (
	"strings"
	"sync"
)

// recycleBins are what KeePass and KeePassXC call the group of deleted entries.
// An export marks it by nothing but this name, in the language of whoever made the file.
var recycleBins = sync.OnceValue(func() map[string]bool {
	const names = `Recycle Bin, Cestino, Corbeille, Coș de gunoi, Çöp Kutusu, Geri Dönüşüm Kutusu, Keranjang Sampah, Kosz, Koš,
		Koš za smeće, Kôš, Kuka, Lixeira, Lomtár, Papelera, Papelera de reciclaje, Paperera, Papierkorb, Papirkurv, Papperskorg,
		Prullenbak, Prügikast, Reciclagem, Roskakori, Šiukšlinė, Thùng rác, Κάδος ανακύκλωσης, Корзина, Корпа за отпатке, Кошик,
		Кошче, Смітник, סל מחזור, سلة المهملات, ප්රතිචක්රීකරණ බඳුන, ถังขยะ, အမှိုက်ပုံး, ゴミ箱, ごみ箱, 回收桶, 回收站, 資源回收筒, 휴지통`
	bins := map[string]bool{}
	for name := range strings.SplitSeq(names, ",") {
		bins[foldHeading(name)] = true
	}
	return bins
})

func isRecycleBin(group string) bool { return recycleBins()[foldHeading(group)] }

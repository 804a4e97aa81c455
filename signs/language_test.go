package signs

import (
	"strings"
	"testing"

	"keyusher/dom"
)

func TestUnreadable(t *testing.T) {
	const swahili = `<h1>Angalia simu yako</h1><p>Tumetuma ombi kwa kifaa chako. Likubali ili kuendelea.</p>`
	for html, want := range map[string]bool{
		swahili: true,
		swahili + `<a href=/out>Log out</a><p>All rights reserved</p>`: true,
		`<p>Gwiriwch eich ffôn a chymeradwywch y cais i barhau.</p>`:   true,
		`<p>შეამოწმეთ თქვენი ტელეფონი და დაადასტურეთ შესვლის მოთხოვნა ახლავე</p>`: true,
		swahili + strings.Repeat(`<a href=/x>Ankara</a> `, 7):                                   false,
		`<h1>Host status</h1><p>CPU load: 4%</p><p>Free memory: 2 GB</p><p>Disk usage: 61%</p>`: false,
		`<h1>Uthibitisho</h1><label>Msimbo <input></label><button>Endelea</button>`:             true,
		`<h1>Ping</h1><label>Host <input></label><button>Run</button><a href=/out>Log out</a>`:  false,
		`<html lang=kk><p>Жалғастыру үшін құрылғыңыздағы сұрауды дереу растаңыз.</p>`:           true,
		`<p>សូមពិនិត្យទូរស័ព្ទរបស់អ្នក</p>`:                                                     true,
		`<h1>Muhtasari</h1>`: false,
		`<h1>Warehouse</h1><p>Twelve crates are waiting at gate nine.</p>`: false,
		`<h1>Lager</h1><p>Zwölf Kisten warten auf Sie am Tor neun.</p>`:    false,
		`<h1>Склад</h1><p>Двенадцать ящиков ждут у девятых ворот.</p>`:     false,
	} {
		page, err := dom.Parse(strings.NewReader(html))
		if err != nil {
			t.Fatal(err)
		}
		if got := Read(page).Unreadable; got != want {
			t.Errorf("%s: got %t", html, got)
		}
	}
}

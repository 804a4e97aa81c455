package formdetect_test

import (
	"fmt"
	"log"
	"strings"

	"keyusher/dom"
	"keyusher/formdetect"
)

func ExampleDetect() {
	page, err := dom.Parse(strings.NewReader(`<form>
		<input name=who placeholder=E-Mail> <input name=secret type=password>
		<button>Anmelden</button></form>`))
	if err != nil {
		log.Fatal(err)
	}
	form := formdetect.Detect(page).Login()
	fmt.Println(form.Kind, form.Reasons[0].Signal)
	for _, field := range form.Fields {
		fmt.Println(field.Role, field.Node.Attr("name"))
	}
	// Output:
	// login button-says-login
	// username who
	// password secret
}

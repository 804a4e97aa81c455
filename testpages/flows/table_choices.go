package flows

import "strings"

// choices holds forms with something to choose, or with a part of the username given.
func choices() []Flow {
	set := func(style, first string) string {
		radio := `<input type="radio" name="t" style="` + style + `"`
		return `<fieldset><legend>Organisation</legend><label>` + radio + first + ` value="other">Another</label>` +
			`<label>` + radio + ` value="{{tenant}}">{{tenant}}</label></fieldset>`
	}
	withoutTenant := strings.NewReplacer("{{tenant}}", "A third").Replace
	withTenant := Fields{"who": User, "key": Password, "t": Tenant}
	const name, address = `<label>Email <input name="who"></label>`, "w7kq2.zt9v@north.test"
	list := func(sign string) string {
		return `<select name="who">` + strings.ReplaceAll(`<option value="@south.test">+south.test<option value="@north.test">+north.test`, "+", sign) + `</select>`
	}
	const fixed = ` <span>@north.test</span><input type="hidden" name="who" value="@north.test">`
	return []Flow{
		{Name: "choice: radio buttons that the vault names", Steps: []Step{step(bothFields+set("", ""), withTenant)}},
		{Name: "choice: another than the page's, under a drawing", Steps: []Step{step(set("opacity:0;position:absolute", " checked")+bothFields, withTenant)}},
		{Name: "choice: on a first step with a script", Steps: []Step{
			{library + heading + formStart + set("", "") + userField + `<button>Next</button></form>`, Fields{"who": User, "t": Tenant}}, userFirst()[1]}},
		{Name: "choice: that the page has made", Steps: form(bothFields + withoutTenant(set("", " checked")))},
		{Name: "choice: of a language", Steps: form(bothFields + `<label>Language <select name="l"><option value="">Select<option>Dansk</select></label>`)},
		unsent("choice: radio buttons with none chosen", `"Organisation"`, form(bothFields+withoutTenant(set("", "")))),
		unsent("choice: none fits the vault's value", `no option`, []Step{step(bothFields+withoutTenant(set("", "")), withTenant)}),
		unsent("choice: list that asks for one", `"Domain"`, form(bothFields+`<label>Domain <select name="d"><option value="">Please choose<option>North</select></label>`)),
		unsent("choice: list whose request has a value", `"Role"`, form(bothFields+`<label>Role <select name="d"><option value="0">-- Select --<option>Clerk</select></label>`)),
		unsent("choice: date of birth in lists", `birth`, form(bothFields+`<p>Date of birth</p><select name="d"><option value="">Day<option>9</select>`)),
		unsent("choice: list that the page draws", `"Company"`, form(bothFields+`<div role="combobox" tabindex="0" aria-label="Company">Select a company</div>`)),
		unsent("choice: slider", `slider`, form(bothFields+`<label>Slide to go on <input type="range"></label>`)),
		{Name: "choice: list under a drawing", Steps: []Step{step(bothFields+`<select name="t" aria-label="Organisation" tabindex="-1" style="position:absolute;width:1px;height:1px;clip:rect(0 0 0 0)">`+
			`<option value="">Select<option>{{tenant}}</select><span role="combobox" tabindex="0">Select</span>`, withTenant)}},
		{Name: "choice: list of ways with one chosen", Steps: form(bothFields + `<label>Sign in by <select name="d"><option>Phone number only<option>Name</select></label>`)},
		{Name: "prefix: dialling code in a list", Username: "+447700900123", Steps: form(`<select name="who" aria-label="Country"><option value="+1">Canada (+1)<option value="+44">Britain (+44)</select>` +
			`<label>Phone number <input name="who" type="tel"></label>` + passwordField)},
		{Name: "prefix: given before the field", Username: `north\w7kq2zt9v`, Steps: form(`<input type="hidden" name="who" value="north\"><label>User name <b>NORTH\</b><input name="who"></label>` + passwordField)},
		{Name: "domain: given after the field", Username: address, Steps: form(name + fixed + passwordField)},
		{Name: "domain: another than the one given", Username: address, Steps: form(name + ` @south.test` + passwordField)},
		{Name: "domain: in a list after the sign", Username: address, Steps: form(name + ` @ ` + list("") + passwordField)},
		{Name: "domain: in a list that has the sign", Username: address, Steps: form(name + list("@") + passwordField)},
		{Name: "domain: in a list, for a name with none", Username: "w7kq2.zt9v", Steps: form(name + ` @ <select name="d"><option>south.test</select>` + passwordField)},
	}
}

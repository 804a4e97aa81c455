# Completion for keyusher. In ~/.zshrc, after compinit: eval "$(keyusher completion zsh 2>/dev/null)"
_keyusher() {
	local -a found
	found=(${(f)"$("${words[1]}" __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
	if (( ${#found} )); then compadd -a found; else _files; fi
}
compdef _keyusher keyusher

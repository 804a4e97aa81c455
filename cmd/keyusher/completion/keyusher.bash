# Completion for keyusher. In ~/.bashrc: eval "$(keyusher completion bash 2>/dev/null)"
_keyusher() {
	local word
	COMPREPLY=()
	while IFS= read -r word; do
		printf -v word %q "$word"
		COMPREPLY+=("$word")
	done < <("${COMP_WORDS[0]}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _keyusher keyusher

# Completion for keyusher. Save it as ~/.config/fish/completions/keyusher.fish
function __keyusher_complete
    set -l words (commandline -opc)
    set -l partial (commandline -ct)
    set -l found (keyusher __complete $words[2..-1] "$partial" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$partial"
    end
end
complete -c keyusher -f -a '(__keyusher_complete)'

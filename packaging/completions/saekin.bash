# shellcheck shell=bash
# Completes the commands and the options of Saekin's programs, which it reads from their --help.

_saekin_commands() {
  sed -En '/^(Subcommands|Scenarios):/,/^$/s/^  ([a-z-]+).*/\1/p' <<<"$1"
}

_saekin() {
  local current=$2 command=("$1") help word words
  help=$("$1" --help 2>/dev/null)
  local main_help=$help
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if _saekin_commands "$help" | grep -qxF -- "$word"; then
      command+=("$word")
      help=$("${command[@]}" --help 2>/dev/null)
    fi
  done
  if [[ $current == -* ]]; then
    words=$(grep -Eo -- '--[a-z][a-z0-9-]*' <<<"$help $main_help")
  else
    words=$(_saekin_commands "$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current" | sort -u)
}

complete -o default -F _saekin saekin saekin-bench saekin-cli

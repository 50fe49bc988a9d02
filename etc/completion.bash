# Bash completion for ueguard(1). The commands and options come from its own help.
_ueguard_offer() {
  local word
  # Not compgen -W, which would expand what a node's name holds.
  while read -r word; do
    if [[ $word == "$1"* ]]; then COMPREPLY+=("$word"); fi
  done
}

_ueguard() {
  local typed=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=()
  ((COMP_CWORD < 2)) || command+=("${COMP_WORDS[1]}")
  ((COMP_CWORD < 3)) || [[ ${command[0]} != fault ]] || command+=("${COMP_WORDS[2]}")
  COMPREPLY=()
  if [[ $typed == -* ]]; then
    _ueguard_offer "$typed" < <(ueguard "${command[@]}" --help 2>/dev/null |
      sed -n 's/^  \(-.,\)\?\(--[a-z-]*\).*/\2/p')
  elif [[ ${command[*]} =~ ^(fault)?$ ]]; then
    _ueguard_offer "$typed" < <(ueguard "${command[@]}" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
  elif [[ $before =~ ^(explain|replaced|--node|request|--job)$ ]]; then
    _ueguard_offer "$typed" < <(
      [[ $before =~ request|job ]] || timeout 2 sinfo -h -N -o %N 2>/dev/null | uniq
      [[ $before =~ replaced|node ]] || timeout 2 squeue -h -t running -o %i 2>/dev/null
    )
  fi
}

complete -o default -F _ueguard ueguard

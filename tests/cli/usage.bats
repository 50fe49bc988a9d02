#!/usr/bin/env bats
load common

complete_words() {
  bash -c 'source "$ROOT/etc/completion.bash"; COMP_WORDS=(ueguard "$@"); COMP_CWORD=$#
    _ueguard; echo "${COMPREPLY[*]}"' bash "$@"
}

@test "wrong usage exits 2 and says what to do" {
  run -2 ueguard stauts
  has "$output" 'did you mean "status"?'
  run -2 ueguard fault lern
  has "$output" 'unknown command "fault lern"; did you mean "learn"?'
  run -2 ueguard status --nonsense
  has "$output" 'see ueguard status --help'
  run -2 ueguard decisions --within soon
  has "$output" '--within: "soon" is not a duration'
}

@test "every command and option is in the manual" {
  local command page option
  for command in $(complete_words ''); do
    page=$ROOT/man/ueguard-$command.1
    [[ -e $page ]] || page=$ROOT/man/ueguard.1
    grep -qE "Cm $command|ueguard-$command" "$ROOT/man/ueguard.1"
    for option in $(complete_words "$command" --); do
      cat "$page" "$ROOT/man/ueguard.1" | grep -qE -- "Fl ${option#-}\b" || { echo "$command $option" && false; }
    done
  done
}

@test "bash completes commands and options" {
  [[ $(complete_words re) == 'release report resume replaced request' ]]
  [[ $(complete_words status --c) == '--config --csv' ]]
}

@test "status and explain work on a store alone" {
  cd "$BATS_TEST_TMPDIR"
  printf 'time,node,kind,dimm\n%s,cn7,ue,A1\n' "$(date +%s)" >events.csv
  ueguard import --db a.db events.csv
  has "$(ueguard status --db a.db)" 'not running' 'from the store alone' cn7 A1
  has "$(ueguard explain --db a.db cn7)" '1 uncorrected'
  run -1 ueguard status --db missing.db
  has "$output" missing.db
  [[ ! -e missing.db ]]
}

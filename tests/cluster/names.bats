#!/usr/bin/env bats
# The names by which logs and admins know a node.
load engine

@test "hosts that differ only after the first dot stay apart, and a site can add names" {
  start_guarded drain.mode=act drain.max_nodes=4 drain.max_per_partition=4 drain.breaker=100 \
    --slurmds 0
  scontrol update NodeName=n1 NodeHostname=node01.cpu.example
  scontrol update NodeName=n2 NodeHostname=node01.gpu.example
  scontrol update NodeName=n3 NodeHostname=node03.cpu.example
  reviewed
  log_error node01.gpu.example UE
  log_error node01 UE
  log_error node03.cpu.example CE
  log_error n4-ib0 CE
  eventually drained_are n2
  eventually counted n4-ib0 1
  reviewed
  drained_are n2
  has "$(ueguard events --csv)" ,node01.gpu.example, ,node03,
  run ueguard doctor
  has "$output" 'several Slurm nodes share: node01;' 'NodeAddr: n4-ib0;'

  local name
  for name in n2 node01.gpu.example; do
    counted "$name" 1
    has_decided drain --node "$name"
    has "$(ueguard explain "$name")" 'node n2:'
  done
  has "$(ueguard report --table replacements --csv)" ,n2,node01.gpu.example, ,node01,node01,
  for name in n3 node03 node03.cpu.example; do counted "$name" 1; done
  has "$(ueguard replaced n3 "$DIMM")" 'node03 '

  printf 'name,node\n*-ib0,*\n' >names.csv
  configure sources names "$PWD/names.csv"
  eventually counted n4 1
  log_error n4-ib0 UE
  eventually drained_are 'n2 n4'
  has "$(ueguard events --csv --node n4-ib0)" ,n4,ue,
}
